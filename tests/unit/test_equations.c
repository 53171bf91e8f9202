/* The forms, the normal equations and the shifts, through quiver.h. The judge is qv_operator_apply, which
 * tests/client compares with an operator of its own. */
#include "tests/unit/client.h"

#include <math.h>
#include <stdlib.h>

enum { SHIFTS = 12 };

struct bench {
    struct client client;
    qv_operator *op;
    qv_field *b, *x, *work[2];
    int columns;
    spinor source[CLIENT_SITES];
};

/* The columns of b are the source, zero, and a multiple of the source, in turn. */
static struct bench *bench_open(const char *target, double mass, double twist, int columns)
{
    struct bench *bench = zeros(1, sizeof *bench);
    const struct reference local = reference_create((int[]){4, 4, 4, 4}, SMOOTH_LINKS, 80 + world_rank);
    spinor *source = random_spinors(&local, world_rank), *small = zeros(CLIENT_SITES, sizeof *small);
    const qv_action action = {sizeof action, mass, 1.2, twist, {1, 1, 1, -1}, .time_direction = -1};
    const void *arrays[SHIFTS];
    bench->columns = columns;
    for (int n = 0; n < CLIENT_SITES * SPINOR; n++)
        ((double complex *)small)[n] = 1e-40 * ((double complex *)source)[n];
    for (int c = 0; c < columns; c++)
        arrays[c] = c % 3 == 0 ? source : c % 3 == 1 ? bench->source : small;
    assert_int_equal(client_open(&bench->client, target, false), QV_OK);
    assert_int_equal(client_import_links(&bench->client, local.links), QV_OK);
    assert_int_equal(qv_operator_create(bench->client.gauge, &action, &bench->op), QV_OK);
    qv_field **fields[] = {&bench->b, &bench->x, &bench->work[0], &bench->work[1]};
    for (int n = 0; n < 4; n++)
        assert_int_equal(qv_field_create(bench->client.context, columns, fields[n]), QV_OK);
    assert_int_equal(qv_field_import(bench->b, arrays, NULL), QV_OK);
    assert_int_equal(qv_field_import(bench->client.b, arrays, NULL), QV_OK);
    memcpy(bench->source, source, sizeof bench->source);
    free(local.links), free(source), free(small);
    return bench;
}

static void bench_close(struct bench *bench)
{
    qv_field_destroy(bench->b), qv_field_destroy(bench->x);
    qv_field_destroy(bench->work[0]), qv_field_destroy(bench->work[1]);
    qv_operator_destroy(bench->op);
    client_close(&bench->client);
    free(bench);
}

static double complex *exported(const qv_field *field, int columns)
{
    double complex *numbers = zeros((size_t)columns * CLIENT_SITES, sizeof(spinor));
    const qv_layout layout = {sizeof layout, .order = QV_EVEN_ODD};
    void *arrays[SHIFTS];
    for (int c = 0; c < columns; c++)
        arrays[c] = numbers + (size_t)c * CLIENT_SITES * SPINOR;
    assert_int_equal(qv_field_export(field, arrays, &layout), QV_OK);
    return numbers;
}

/* Asserts that x has the stated residuals, and these are within the tolerances. Returns the
 * most iterations. */
static int confirm(struct bench *bench, const qv_solver *solver, const qv_solver_options *options,
                   const double *shifts, const double *tolerances)
{
    const bool normal = options->equations != QV_PLAIN;
    const int size = CLIENT_SITES * SPINOR;
    assert_int_equal(qv_operator_apply(bench->op, options->form, 0, bench->work[0], bench->x), QV_OK);
    assert_int_equal(qv_operator_apply(bench->op, options->form, 1, bench->work[1], bench->work[0]), QV_OK);
    double complex *product = exported(bench->work[normal], bench->columns),
                   *x = exported(bench->x, bench->columns), *b = exported(bench->b, bench->columns);
    int iterations = 0;
    for (int c = 0; c < bench->columns; c++) {
        double norm2[2] = {0, 0};
        for (int n = 0; n < size; n++) {
            const double complex wanted =
                options->form == QV_FULL || n >= size / 2 ? b[(shifts ? 0 : c * size) + n] : 0;
            const double complex unused = options->form == QV_FULL || n >= size / 2 ? 0 : x[c * size + n];
            norm2[0] += pow(
                cabs(product[c * size + n] + (shifts ? shifts[c] : 0) * x[c * size + n] - wanted + unused),
                2);
            norm2[1] += pow(cabs(wanted), 2);
        }
        MPI_Allreduce(MPI_IN_PLACE, norm2, 2, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
        const double residual = norm2[0] == 0 ? 0 : sqrt(norm2[0] / norm2[1]);
        qv_result result = QV_RESULT_INIT;
        qv_solver_result(solver, c, &result);
        assert_int_equal(result.verdict, QV_CONVERGED);
        assert_below(residual, (tolerances ? tolerances[c] : options->tolerance) + 1e-15);
        assert_below(fabs(residual - result.residual), 1e-3 * residual + 2e-15);
        iterations = result.iterations > iterations ? result.iterations : iterations;
    }
    free(product), free(x), free(b);
    return iterations;
}

static int solve_and_confirm(struct bench *bench, const qv_solver_options *options, const double *shifts,
                             const double *tolerances)
{
    qv_solver *solver;
    assert_int_equal(qv_solver_create(bench->op, options, &solver), QV_OK);
    const qv_status status = shifts ? qv_solve_shifted(solver, bench->x, bench->client.b, shifts, tolerances)
                                    : qv_solve(solver, bench->x, bench->b);
    assert_string_equal(qv_message(bench->client.context), "");
    assert_int_equal(status, QV_OK);
    const int iterations = confirm(bench, solver, options, shifts, tolerances);
    qv_solver_destroy(solver);
    return iterations;
}

static const char *widest_target(void)
{
    const char *widest = NULL;
    FOR_EACH_TARGET(target)
    widest = target;
    return widest;
}

/* More than two ranks on two cores would take long, and tests/client has four. */
static void slow_every_method_solves_every_form_and_its_normal_equations(void **state)
{
    (void)state;
    if (world_size > 2)
        skip();
    struct bench *bench = bench_open(widest_target(), 0.1, 0, 3);
    assert_int_equal(client_use_multigrid(&bench->client), QV_OK);
    for (int n = 0; n < 4 * 3 * 2; n++) {
        qv_solver_options options = QV_SOLVER_OPTIONS_INIT;
        options.columns = 3;
        options.method = QV_CG + n % 4;
        options.form = n / 4 % 3;
        options.equations = n / 12;
        options.multigrid = bench->client.multigrid;
        options.tolerance = 1e-4;
        set_case("method %d, form %d, equations %d", options.method, options.form, options.equations);
        assert_true(solve_and_confirm(bench, &options, NULL, NULL) > 0);
        options.use_guess = 1;
        assert_int_equal(solve_and_confirm(bench, &options, NULL, NULL), 0);
        options.tolerance = 1e-11;
        assert_true(solve_and_confirm(bench, &options, NULL, NULL) > 0);
    }
    bench_close(bench);
}

static void normal_equations_with_a_twisted_mass_take_cg(void **state)
{
    (void)state;
    struct bench *bench = bench_open(widest_target(), 0.3, 0.2, 1);
    qv_solver_options options = QV_SOLVER_OPTIONS_INIT;
    qv_solver *solver;
    options.form = QV_SCHUR_SYMMETRIC;
    options.equations = QV_NORMAL;
    solve_and_confirm(bench, &options, NULL, NULL);
    options.method = QV_BICGSTAB;
    assert_int_equal(qv_solver_create(bench->op, &options, &solver), QV_BAD_INPUT);
    assert_contains(qv_message(bench->client.context), "twisted mass");
    bench_close(bench);
}

static double hops_of(const struct bench *bench)
{
    qv_context_info info = QV_CONTEXT_INFO_INIT;
    qv_context_describe(bench->client.context, &info);
    return (double)info.hops;
}

static void slow_twelve_shifts_cost_little_more_than_the_smallest(void **state)
{
    (void)state;
    if (world_size > 2)
        skip();
    double shifts[SHIFTS];
    for (int c = 0; c < SHIFTS; c++)
        shifts[5 * c % SHIFTS] = 1e-4 * pow(1e5, c / (SHIFTS - 1.0));
    for (qv_form form = QV_FULL; form <= QV_SCHUR_SYMMETRIC; form++) {
        double hops[2];
        for (int all = 0; all < 2; all++) {
            struct bench *bench = bench_open(widest_target(), -3, 0, all ? SHIFTS : 1);
            qv_solver_options options = QV_SOLVER_OPTIONS_INIT;
            options.columns = bench->columns;
            options.form = form;
            options.equations = QV_SHIFTED;
            options.precision = all ? QV_PRECISION_AUTO : QV_DOUBLE;
            set_case("form %d, %d shifts", form, bench->columns);
            solve_and_confirm(bench, &options, shifts, NULL);
            hops[all] = hops_of(bench);
            bench_close(bench);
        }
        assert_true(hops[0] > 400);
        assert_below(hops[1], 1.5 * hops[0]);
    }
}

static void shifts_take_guesses_and_a_zero_source(void **state)
{
    (void)state;
    struct bench *bench = bench_open(widest_target(), 0.3, 0, 2);
    const double shifts[] = {0.7, 0}, tolerances[] = {1e-12, 1e-3};
    qv_solver_options options = QV_SOLVER_OPTIONS_INIT;
    options.columns = 2;
    options.form = QV_SCHUR_ASYMMETRIC;
    options.equations = QV_SHIFTED;
    solve_and_confirm(bench, &options, shifts, tolerances);
    options.use_guess = 1;
    assert_int_equal(solve_and_confirm(bench, &options, shifts, tolerances), 0);
    assert_true(solve_and_confirm(bench, &options, shifts, NULL) > 0);

    const qv_layout even = {sizeof even, .order = QV_EVEN_SITES};
    assert_int_equal(qv_field_import(bench->client.b, (const void *[]){bench->source}, &even), QV_OK);
    assert_int_equal(qv_field_import(bench->b, (const void *[]){bench->source, bench->source}, &even), QV_OK);
    options.use_guess = 0;
    assert_int_equal(solve_and_confirm(bench, &options, shifts, NULL), 0);
    bench_close(bench);
}

static int cancel_on_the_last_rank(void *calls, int iterations, double residual)
{
    (void)iterations;
    ++*(int *)calls;
    return world_rank == world_size - 1 && residual < 1e-3;
}

static void slow_a_monitor_cancels_and_the_solve_can_go_on(void **state)
{
    (void)state;
    if (world_size > 2)
        skip();
    struct bench *bench = bench_open(widest_target(), -0.3, 0, 1);
    for (int n = 0; n < 4; n++) {
        qv_solver_options options = QV_SOLVER_OPTIONS_INIT;
        qv_solver *solver;
        qv_result result = QV_RESULT_INIT;
        const double *shift = n == QV_SHIFTED ? &(double){0.01} : NULL;
        int calls = 0;
        options.method = n == 3 ? QV_SCHWARZ : QV_METHOD_AUTO;
        options.equations = n % 3;
        options.monitor = cancel_on_the_last_rank;
        options.monitor_user = &calls;
        set_case("case %d", n);
        assert_int_equal(qv_solver_create(bench->op, &options, &solver), QV_OK);
        assert_int_equal(shift ? qv_solve_shifted(solver, bench->x, bench->b, shift, NULL)
                               : qv_solve(solver, bench->x, bench->b),
                         QV_CANCELLED);
        qv_solver_result(solver, 0, &result);
        assert_true(on_every_rank(calls > 1) && result.verdict == QV_UNSOLVED && result.iterations > 0);
        qv_solver_destroy(solver);
        options.monitor = NULL;
        options.use_guess = 1;
        solve_and_confirm(bench, &options, shift, NULL);
    }
    bench_close(bench);
}

static void the_iteration_limit_holds_for_all_equations(void **state)
{
    (void)state;
    struct bench *bench = bench_open(widest_target(), -0.3, 0, 1);
    for (qv_equations equations = QV_NORMAL; equations <= QV_SHIFTED; equations++) {
        const qv_solver_options options = {sizeof options, 1, .tolerance = 1e-10, .max_iterations = 9,
                                           .equations = equations};
        qv_solver *solver;
        qv_result result = QV_RESULT_INIT;
        assert_int_equal(qv_solver_create(bench->op, &options, &solver), QV_OK);
        assert_int_equal(equations == QV_SHIFTED
                             ? qv_solve_shifted(solver, bench->x, bench->b, &(double){0}, NULL)
                             : qv_solve(solver, bench->x, bench->b),
                         QV_NOT_CONVERGED);
        qv_solver_result(solver, 0, &result);
        assert_true(result.verdict == QV_OUT_OF_ITERATIONS && result.iterations == 9);
        qv_solver_destroy(solver);
    }
    bench_close(bench);
}

int run_equation_tests(void)
{
    const struct CMUnitTest equations[] = {
        cmocka_unit_test(slow_every_method_solves_every_form_and_its_normal_equations),
        cmocka_unit_test(normal_equations_with_a_twisted_mass_take_cg),
        cmocka_unit_test(slow_twelve_shifts_cost_little_more_than_the_smallest),
        cmocka_unit_test(shifts_take_guesses_and_a_zero_source),
        cmocka_unit_test(slow_a_monitor_cancels_and_the_solve_can_go_on),
        cmocka_unit_test(the_iteration_limit_holds_for_all_equations),
    };
    return cmocka_run_group_tests(equations, NULL, NULL);
}
