/* Domain-wall quarks in quiver.h: their forms and equations, and what is refused. The operator is compared
 * with numpy in tests/programs/test_python_mobius.py. */
#include "tests/unit/client.h"

#include <stdlib.h>

enum { LS = 4, SITE_NUMBERS = LS * 2 * SPINOR, NUMBERS = CLIENT_SITES * SITE_NUMBERS };

static const qv_mobius_action usual = {
    sizeof usual,        .mass = 0.3, .m5 = 1.5, .ls = LS, .b = 1.4, .c = 0.4, .boundary = {1, 1, 1, -1},
    .time_direction = -1};

/* A client, whose own fields are spinors, with fields of five dimensions. b is noise. */
struct walled {
    struct client client;
    qv_operator *op;
    qv_field *x, *b, *once, *twice;
};

static void walled_open(struct walled *w, const char *target)
{
    const struct reference local = reference_create((int[]){4, 4, 4, 4}, SMOOTH_LINKS, 5 + world_rank);
    double *noise = zeros(NUMBERS, sizeof *noise);
    for (int n = 0; n < NUMBERS; n++)
        noise[n] = sin(1.0 * n * n + world_rank);
    assert_int_equal(client_open(&w->client, target, false), QV_OK);
    assert_int_equal(client_import_links(&w->client, local.links), QV_OK);
    assert_int_equal(qv_operator_create_mobius(w->client.gauge, &usual, &w->op), QV_OK);
    qv_field **fields[] = {&w->x, &w->b, &w->once, &w->twice};
    for (int n = 0; n < COUNT_OF(fields); n++)
        assert_int_equal(qv_field_create_for(w->op, 1, fields[n]), QV_OK);
    assert_int_equal(qv_field_import(w->b, (const void *[]){noise}, NULL), QV_OK);
    free(local.links), free(noise);
}

static void walled_close(struct walled *w)
{
    qv_operator_destroy(w->op);
    qv_field_destroy(w->x);
    qv_field_destroy(w->b);
    qv_field_destroy(w->once);
    qv_field_destroy(w->twice);
    client_close(&w->client);
}

/* For free(). Those of the sites that a form leaves out are zero. */
static double *numbers_of(const qv_field *field, qv_form form)
{
    const qv_layout layout = {sizeof layout, .order = form == QV_FULL ? QV_LEXICOGRAPHIC : QV_ODD_SITES};
    double *numbers = zeros(NUMBERS, sizeof *numbers);
    assert_int_equal(qv_field_export(field, (void *[]){numbers}, &layout), QV_OK);
    return numbers;
}

/* |b - (N or N^+ N + shift) x| / |b| */
static double true_residual(struct walled *w, const qv_solver_options *options, double shift)
{
    assert_int_equal(qv_operator_apply(w->op, options->form, 0, w->once, w->x), QV_OK);
    assert_int_equal(qv_operator_apply(w->op, options->form, 1, w->twice, w->once), QV_OK);
    double *image = numbers_of(options->equations == QV_PLAIN ? w->once : w->twice, options->form),
           *x = numbers_of(w->x, options->form), *b = numbers_of(w->b, options->form), squares[2] = {0};
    for (int n = 0; n < NUMBERS; n++) {
        squares[0] += pow(b[n] - image[n] - shift * x[n], 2);
        squares[1] += b[n] * b[n];
    }
    MPI_Allreduce(MPI_IN_PLACE, squares, 2, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    free(image), free(x), free(b);
    return sqrt(squares[0] / squares[1]);
}

/* Returns its iterations. */
static int solve_and_check(struct walled *w, const qv_solver_options *options)
{
    const double shift = options->equations == QV_SHIFTED ? 0.05 : 0;
    qv_solver *solver;
    qv_result result = QV_RESULT_INIT;
    assert_int_equal(qv_solver_create(w->op, options, &solver), QV_OK);
    assert_int_equal(
        shift ? qv_solve_shifted(solver, w->x, w->b, &shift, NULL) : qv_solve(solver, w->x, w->b), QV_OK);
    qv_solver_result(solver, 0, &result);
    qv_solver_destroy(solver);
    const double residual = true_residual(w, options, shift);
    assert_below(residual, options->tolerance);
    assert_below(fabs(result.residual / residual - 1), 1e-4);
    return result.iterations;
}

static void slow_each_form_of_domain_walls_reports_its_true_residual(void **state)
{
    (void)state;
    struct walled w;
    walled_open(&w, tested_targets[0]);
    for (int form = QV_FULL; form <= QV_SCHUR_SYMMETRIC; form++) {
        for (int equations = QV_PLAIN; equations <= QV_SHIFTED; equations++) {
            qv_solver_options options = QV_SOLVER_OPTIONS_INIT;
            options.form = (qv_form)form;
            options.equations = (qv_equations)equations;
            options.tolerance = 1e-8;
            set_case("form %d, equations %d", form, equations);
            solve_and_check(&w, &options);
        }
    }
    walled_close(&w);
}

static void slow_an_eigenspace_deflates_domain_walls_at_its_own_mass(void **state)
{
    (void)state;
    qv_solver_options options = QV_SOLVER_OPTIONS_INIT;
    qv_eigenspace_options wanted = QV_EIGENSPACE_OPTIONS_INIT;
    struct walled w;
    qv_eigenspace *space;
    qv_operator *heavier;
    qv_solver *solver;
    qv_mobius_action light = usual; /* periodic, so that its twelve modes at rest lie far below the others */
    light.mass = 0.01;
    light.boundary[3] = 1;
    wanted.vectors = 14;
    wanted.tolerance = options.tolerance = 1e-6;
    walled_open(&w, tested_targets[0]);
    qv_operator_destroy(w.op);
    assert_int_equal(qv_operator_create_mobius(w.client.gauge, &light, &w.op), QV_OK);
    const int plain = solve_and_check(&w, &options);
    assert_int_equal(qv_eigenspace_create(w.op, &wanted, &space), QV_OK);
    assert_int_equal(qv_eigenspace_find(space, w.op, NULL, NULL), QV_OK);
    options.eigenspace = space;
    assert_below(solve_and_check(&w, &options), 0.8 * plain);

    assert_int_equal(qv_operator_create_at_mass(w.op, 0.5, &heavier), QV_OK);
    assert_refused(qv_solver_create(heavier, &options, &solver), w.client.context, "eigenspace");
    assert_refused(qv_eigenspace_vectors(space, 0, w.client.x), w.client.context, "another kind of quark");
    qv_operator_destroy(heavier);
    qv_eigenspace_destroy(space);
    walled_close(&w);
}

/* In the next two, the last rank alone is at fault wherever it can be. */
static void bad_mobius_actions_fail_on_every_rank(void **state)
{
    (void)state;
    const bool last = world_rank == world_size - 1;
    struct walled w;
    qv_operator *op;
    walled_open(&w, tested_targets[0]);
    qv_context *context = w.client.context;
#define ASSERT_FAULT(member, value, reason)                                                       \
    do {                                                                                          \
        qv_mobius_action action = usual;                                                          \
        action.member = last ? (value) : usual.member;                                            \
        assert_refused(qv_operator_create_mobius(w.client.gauge, &action, &op), context, reason); \
        assert_null(op);                                                                          \
    } while (0)
    ASSERT_FAULT(size, 0, "qv_mobius_action");
    ASSERT_FAULT(ls, 0, "Ls is 0");
    ASSERT_FAULT(ls, 7, "even");
    ASSERT_FAULT(ls, 66, "to 64");
    ASSERT_FAULT(m5, -1.8, "M5");
    ASSERT_FAULT(c, 2, "|c|");
    ASSERT_FAULT(b, NAN, "b is");
    ASSERT_FAULT(mass, 101, "the mass is 101");
    ASSERT_FAULT(phases[1], INFINITY, "infinity");
    ASSERT_FAULT(time_direction, 4, "direction");
    assert_refused(qv_operator_create_at_mass(w.op, last ? -1 : 1, &op), context, "mass");
    if (world_size > 1) {
        ASSERT_FAULT(ls, 6, "differ");
        ASSERT_FAULT(c, 0.5, "differ");
        assert_refused(qv_operator_create_at_mass(w.op, last, &op), context, "differ");
    }
#undef ASSERT_FAULT
    walled_close(&w);
}

static void what_does_not_suit_domain_walls_fails_on_every_rank(void **state)
{
    (void)state;
    const bool last = world_rank == world_size - 1;
    qv_mobius_action longer = usual;
    struct walled w;
    qv_operator *wilson, *other;
    qv_field *of_other, *wide;
    qv_solver *solver;
    longer.ls = 6;
    walled_open(&w, tested_targets[0]);
    struct client *client = &w.client;
    qv_context *context = client->context;
    assert_int_equal(qv_operator_create(client->gauge, &(qv_action)QV_ACTION_INIT, &wilson), QV_OK);
    assert_int_equal(qv_operator_create_mobius(client->gauge, &longer, &other), QV_OK);
    assert_int_equal(qv_field_create_for(other, 1, &of_other), QV_OK);
    assert_int_equal(qv_field_create(context, 2, &wide), QV_OK);

    assert_refused(qv_operator_apply(w.op, QV_FULL, 0, w.x, last ? of_other : w.b), context,
                   "acts on spinors with Ls = 4, and a field holds spinors with Ls = 6");
    assert_refused(qv_operator_apply(wilson, QV_FULL, 0, client->x, last ? w.b : client->b), context,
                   "Ls = 4");
    assert_refused(qv_operator_apply(w.op, QV_ODD_SQUARE, 0, w.x, w.b), context, "staggered");
    assert_refused(qv_mobius_lift(last ? wilson : w.op, w.x, client->b), context, "domain-wall");
    assert_refused(qv_mobius_lift(last ? NULL : w.op, w.x, client->b), context, "NULL");
    assert_refused(qv_mobius_lift(w.op, w.x, last ? NULL : client->b), context, "NULL");
    assert_refused(qv_mobius_lift(w.op, w.x, last ? w.b : client->b), context, "qv_field_create");
    assert_refused(qv_mobius_lift(w.op, last ? of_other : w.x, client->b), context, "Ls = 6");
    assert_refused(qv_mobius_project(w.op, last ? wide : client->x, w.b, 0), context, "width");
    assert_refused(qv_mobius_project(w.op, client->x, w.b, last ? LS : 0), context, "depth");
    assert_refused(qv_mobius_project(w.op, client->x, w.b, last ? -1 : 0), context, "depth");
    if (world_size > 1)
        assert_refused(qv_mobius_project(w.op, client->x, w.b, last), context, "differ");

    qv_solver_options options = QV_SOLVER_OPTIONS_INIT;
    assert_int_equal(qv_solver_create(w.op, &options, &solver), QV_OK);
    assert_refused(qv_solve(solver, w.x, last ? client->b : w.b), context, "qv_field_create_for");
    qv_solver_destroy(solver);
    for (int method = QV_BICGSTAB; method <= QV_MULTIGRID; method++) {
        options.method = (qv_method)method;
        assert_refused(qv_solver_create(w.op, &options, &solver), context, "only CG");
    }
    assert_int_equal(client_use_multigrid(client), QV_OK);
    assert_refused(qv_multigrid_refresh(client->multigrid, w.op), context, "domain-wall");
    options.method = QV_METHOD_AUTO;
    options.multigrid = client->multigrid;
    assert_refused(qv_solver_create(w.op, &options, &solver), context, "domain-wall");

    qv_field_destroy(wide);
    qv_field_destroy(of_other);
    qv_operator_destroy(other);
    qv_operator_destroy(wilson);
    walled_close(&w);
}

int run_api_mobius_tests(void)
{
    const struct CMUnitTest api_mobius[] = {
        cmocka_unit_test(slow_each_form_of_domain_walls_reports_its_true_residual),
        cmocka_unit_test(slow_an_eigenspace_deflates_domain_walls_at_its_own_mass),
        cmocka_unit_test(bad_mobius_actions_fail_on_every_rank),
        cmocka_unit_test(what_does_not_suit_domain_walls_fails_on_every_rank),
    };
    return cmocka_run_group_tests(api_mobius, NULL, NULL);
}
