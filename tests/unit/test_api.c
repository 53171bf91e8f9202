#include "api/handles.h"
#include "tests/unit/client.h"

#include <malloc.h>
#include <stdlib.h>

static void no_state_passes_from_one_solve_to_the_next(void **state)
{
    (void)state;
    FOR_EACH_TARGET(target)
    {
        struct client client;
        qv_context_info info = QV_CONTEXT_INFO_INIT;
        char first[sizeof client.solution];
        assert_int_equal(client_open(&client, target, false), QV_OK);
        qv_context_describe(client.context, &info);
        assert_string_equal(info.target, target);
        assert_int_equal(client_solve(&client, 50, 0.3, 1.1, 1), QV_OK);
        memcpy(first, client.solution, sizeof first);
        assert_int_equal(client_solve(&client, 60, 0.6, 0.4, 1), QV_OK);
        assert_true(on_every_rank(memcmp(first, (char *)client.solution, sizeof first) != 0));
        assert_int_equal(client_solve(&client, 50, 0.3, 1.1, 2), QV_OK);
        assert_true(on_every_rank(memcmp(first, (char *)client.solution, sizeof first) == 0));
        client_close(&client);
    }
}

static double flops_of(const struct client *client)
{
    qv_context_info info = QV_CONTEXT_INFO_INIT;
    qv_context_describe(client->context, &info);
    return info.flops;
}

/* Each client_solve destroys its operator and solver, and replaces the links. */
static void a_multigrid_setup_outlives_its_links_and_mass(void **state)
{
    (void)state;
    if (world_size > 2)
        skip();
    struct client client;
    assert_int_equal(client_open(&client, tested_targets[0], false), QV_OK);
    assert_int_equal(client_use_multigrid(&client), QV_OK);
    assert_int_equal(client_solve(&client, 50, 0.1, 1, 1), QV_OK);
    const double with_setup = flops_of(&client);
    const int iterations = client.result.iterations;
    assert_int_equal(client_solve(&client, 50, 0.05, 1, 1), QV_OK);
    assert_below(flops_of(&client) - with_setup, 0.75 * with_setup);
    assert_below(client.result.iterations, iterations + 3);
    assert_int_equal(client_solve(&client, 60, 0.1, 1, 1), QV_OK);
    assert_below(client.result.iterations, 20);
    client_close(&client);
}

static size_t heap_in_use(void)
{
    const struct mallinfo2 heap = mallinfo2();
    return heap.uordblks + heap.hblkhd;
}

/* Each cycle loads links, sets up, solves, and destroys; some also have a multigrid set-up of their own. */
static void slow_memory_stays_flat_over_a_hundred_cycles(void **state)
{
    (void)state;
    if (world_size > 1)
        skip();
    struct client client;
    size_t heap = 0;
    assert_int_equal(client_open(&client, tested_targets[0], false), QV_OK);
    const struct device *device = &client.context->core.domain.device;
    const size_t held = device->host_use.now + device->gpu_use.now;
    for (int cycle = 0; cycle < 100; cycle++) {
        assert_int_equal(cycle % 25 ? QV_OK : client_use_multigrid(&client), QV_OK);
        assert_int_equal(client_solve(&client, cycle, 2, 1, 1), QV_OK);
        qv_multigrid_destroy(client.multigrid);
        client.multigrid = NULL;
        client.method = QV_METHOD_AUTO;
        assert_int_equal(device->host_use.now + device->gpu_use.now, held);
        heap = cycle == 10 ? heap_in_use() : heap;
    }
    assert_true(heap_in_use() <= heap + 8192);
    client_close(&client);
}

/* A stale solver would still converge, but with other bits than one that is made after the refresh. */
static void a_solver_follows_a_refreshed_setup(void **state)
{
    (void)state;
    if (world_size > 2)
        skip();
    struct client client;
    qv_action action = QV_ACTION_INIT;
    qv_operator *op;
    qv_solver *solvers[2];
    char solutions[3][sizeof client.solution];
    assert_int_equal(client_open(&client, tested_targets[0], false), QV_OK);
    assert_int_equal(client_use_multigrid(&client), QV_OK);
    assert_int_equal(client_solve(&client, 50, 0.1, 1, 0), QV_OK);
    const qv_solver_options options = {
        sizeof options, 1, QV_MULTIGRID, QV_PRECISION_AUTO, 1e-6, 100, .multigrid = client.multigrid};
    assert_int_equal(qv_operator_create(client.gauge, &action, &op), QV_OK);
    for (int n = 0; n < 3; n++) {
        assert_int_equal(n == 1 ? qv_multigrid_refresh(client.multigrid, op)
                                : qv_solver_create(op, &options, &solvers[n / 2]),
                         QV_OK);
        assert_int_equal(qv_solve(solvers[n / 2], client.x, client.b), QV_OK);
        assert_int_equal(qv_field_export(client.x, (void *[]){client.solution}, NULL), QV_OK);
        memcpy(solutions[n], client.solution, sizeof client.solution);
    }
    assert_true(on_every_rank(memcmp(solutions[0], solutions[1], sizeof *solutions) != 0));
    assert_true(on_every_rank(memcmp(solutions[1], solutions[2], sizeof *solutions) == 0));
    qv_solver_destroy(solvers[0]), qv_solver_destroy(solvers[1]);
    qv_operator_destroy(op);
    client_close(&client);
}

static void multigrid_is_refused_before_its_setup_if_it_cannot_fit(void **state)
{
    (void)state;
    struct client client;
    assert_int_equal(client_open(&client, tested_targets[0], false), QV_OK);
    struct device *device = &client.context->core.domain.device;
    if (world_rank == world_size - 1)
        device->host_room = device->gpu_room = 1 << 20;
    client.method = QV_MULTIGRID;
    assert_int_equal(client_solve(&client, 50, 0.1, 1, 1), QV_MACHINE_FAILED);
    assert_contains(qv_message(client.context), "bytes on each rank");
    assert_below(flops_of(&client), 1e5);
    client_close(&client);
}

/* On Chroma's terms: c = nu / xi0 in space, and clover coefficients csw / xi0 and csw_time. */
static void the_public_action_is_the_reference_operator(void **state)
{
    (void)state;
    const int lattice[4] = {4, 4, 4, 4 * world_size};
    const qv_action given = {sizeof given,   0.1, 1.5,      0.2,       {1, -1, 1, -1},
                             {0.5, 0, 0, 1}, 1,   .xi0 = 2, .nu = 0.9, .csw_time = 0.8};
    const struct action meant = {0.1,
                                 0.2,
                                 {0.45, 1, 0.45, 0.45},
                                 {{0, 0.8, 0.75, 0.75}, {0, 0, 0.8, 0.8}, {0, 0, 0, 0.75}},
                                 {1, -1, 1, -1},
                                 .phase = {M_PI / 8, 0, 0, M_PI / lattice[3]}};
    struct reference reference = reference_create(lattice, RANDOM_LINKS, 70),
                     local = {.volume = CLIENT_SITES};
    spinor *in = random_spinors(&reference, 71), *wanted = reference_product(&reference, &meant, in);
    const size_t first = (size_t)CLIENT_SITES * world_rank;
    FOR_EACH_TARGET(target)
    {
        struct client client;
        qv_operator *op;
        assert_int_equal(client_open(&client, target, false), QV_OK);
        assert_int_equal(client_import_links(&client, reference.links + 4 * first), QV_OK);
        assert_int_equal(qv_operator_create(client.gauge, &given, &op), QV_OK);
        assert_int_equal(qv_field_import(client.b, (const void *[]){in + first}, NULL), QV_OK);
        assert_int_equal(qv_operator_apply(op, QV_FULL, 0, client.x, client.b), QV_OK);
        assert_int_equal(qv_field_export(client.x, (void *[]){client.solution}, NULL), QV_OK);
        assert_true(on_every_rank(distance(&local, client.solution, 1, wanted + first) < 2e-15));
        qv_operator_destroy(op);

        /* The same from links that hold the anisotropy and the signs. */
        matrix folded[4 * CLIENT_SITES];
        qv_action rest = given;
        for (int n = 0; n < 4 * CLIENT_SITES; n++) {
            const int mu = n % 4, site = (int)first + n / 4;
            const double sign = shifted(&reference, site, mu, 1) < site ? meant.boundary[mu] : 1;
            for (int i = 0; i < 9; i++)
                folded[n].e[i / 3][i % 3] =
                    sign * meant.hopping[mu] * reference.links[4 * first + n].e[i / 3][i % 3];
            rest.boundary[mu] = rest.scaled_links = 1;
        }
        assert_int_equal(client_import_links(&client, folded), QV_OK);
        assert_int_equal(qv_operator_create(client.gauge, &rest, &op), QV_OK);
        assert_int_equal(qv_operator_apply(op, QV_FULL, 0, client.x, client.b), QV_OK);
        assert_int_equal(qv_field_export(client.x, (void *[]){client.solution}, NULL), QV_OK);
        assert_true(on_every_rank(distance(&local, client.solution, 1, wanted + first) < 2e-15));
        qv_operator_destroy(op);
        client_close(&client);
    }
    free(reference.links), free(in), free(wanted);
}

/* Floats with gaps between the sites, from one context to another that is open beside it. */
static void arrays_keep_their_gaps_and_their_order(void **state)
{
    (void)state;
    enum { NUMBERS = 2 * SPINOR, PADDED = NUMBERS + 1 };
    const qv_layout padded = {sizeof padded, QV_ODD_SITES, QV_SINGLE, QV_HOST, sizeof(float[PADDED])};
    FOR_EACH_TARGET(target)
    {
        struct client from, to;
        float odd[CLIENT_SITES / 2][PADDED] = {0};
        assert_int_equal(client_open(&from, target, false), QV_OK);
        assert_int_equal(client_open(&to, tested_targets[0], false), QV_OK);
        double *numbers = (double *)from.solution, *found = (double *)to.solution;
        for (int n = 0; n < CLIENT_SITES * NUMBERS; n++)
            numbers[n] = odd[n / NUMBERS / 2][NUMBERS] = (float)n;
        assert_int_equal(qv_field_import(from.b, (const void *[]){numbers}, NULL), QV_OK);
        assert_int_equal(qv_field_import(to.b, (const void *[]){numbers}, NULL), QV_OK);
        assert_int_equal(qv_field_export(from.b, (void *[]){odd}, &padded), QV_OK);
        assert_int_equal(qv_field_import(to.b, (const void *[]){odd}, &padded), QV_OK);
        assert_int_equal(qv_field_export(to.b, (void *[]){found}, NULL), QV_OK);
        bool right = true;
        for (int n = 0; n < CLIENT_SITES * NUMBERS; n++) {
            const int site = n / NUMBERS, is_odd = (site + site / 4 + site / 16 + site / 64) % 2;
            right &= found[n] == is_odd * n && (!is_odd || odd[site / 2][n % NUMBERS] == (float)n) &&
                     odd[site / 2][NUMBERS] == (float)((site | 1) * NUMBERS + NUMBERS - 1);
        }
        assert_true(on_every_rank(right));
        assert_int_equal(
            qv_field_export(from.b, (void *[]){found}, &(qv_layout){sizeof padded, .memory = QV_DEVICE}),
            QV_BAD_INPUT);
        assert_contains(qv_message(from.context), "not on a GPU");
        assert_string_equal(qv_message(to.context), "");
        client_close(&from), client_close(&to);
    }
}

/* It reckons with whole links, so it may be a little above. */
static void a_dry_run_predicts_the_memory(void **state)
{
    (void)state;
    FOR_EACH_TARGET(target)
    {
        double bytes[2];
        for (int dry = 0; dry < 2; dry++) {
            struct client client;
            qv_context_info info = QV_CONTEXT_INFO_INIT;
            assert_int_equal(client_open(&client, target, dry), QV_OK);
            client.method = QV_BICGSTAB;
            client.tolerance = 1e-20; /* which takes the solve through all its stages */
            assert_int_equal(client_solve(&client, 50, 0.3, 1.1, 1), dry ? QV_OK : QV_NOT_CONVERGED);
            qv_context_describe(client.context, &info);
            bytes[dry] = (double)(info.host_bytes + info.gpu_bytes);
            assert_int_equal(info.flops > 1e6, !dry);
            client_close(&client);
        }
        assert_below(bytes[0], bytes[1] + 1);
        assert_below(bytes[1], 1.05 * bytes[0]);
    }
}

/* The last rank alone is at fault wherever it can be. */
static void bad_arguments_fail_on_every_rank(void **state)
{
    (void)state;
    const bool last = world_rank == world_size - 1;
    struct client client;
    assert_int_equal(client_open(&client, tested_targets[0], false), QV_OK);
    qv_context *context = client.context;
    qv_field *wide;
    qv_operator *op;
    qv_solver *solver;
    qv_action action = QV_ACTION_INIT;
    qv_solver_options options = QV_SOLVER_OPTIONS_INIT;

    assert_contains(qv_message(NULL), "out of host memory"); /* how qv_context_create leaves a NULL */
    assert_refused(qv_field_create(context, last ? QV_MAX_COLUMNS + 1 : 1, &wide), context, "columns");
    assert_null(wide);
    assert_refused(qv_field_import(client.b, (const void *[]){last ? NULL : client.solution}, NULL), context,
                   "NULL");
    assert_refused(qv_operator_create(client.gauge, last ? NULL : &action, &op), context, "qv_action");
    action.mass = last ? NAN : 0;
    assert_refused(qv_operator_create(client.gauge, &action, &op), context, "NaN");
    action.mass = -4;
    assert_refused(qv_operator_create(client.gauge, &action, &op), context, "singular");
    action.csw = 1;
    assert_refused(qv_operator_create(client.gauge, &action, &op), context, "singular");
    action.mass = 0.1;
    assert_int_equal(qv_operator_create(client.gauge, &action, &op), QV_OK);
    assert_string_equal(qv_message(context), "");

    options.tolerance = last ? 0 : 1e-8;
    assert_refused(qv_solver_create(op, &options, &solver), context, "tolerance");
    options.tolerance = 1e-8;
    assert_int_equal(qv_solver_create(op, &options, &solver), QV_OK);
    assert_int_equal(qv_field_create(context, 2, &wide), QV_OK);
    assert_refused(qv_solve(solver, wide, client.b), context, "width");
    assert_refused(qv_solve(solver, last ? client.b : client.x, client.b), context, "also the input");
    assert_refused(qv_operator_apply(op, QV_FULL, 0, last ? NULL : client.x, client.b), context, "NULL");
    qv_field_destroy(wide);
    qv_solver_destroy(solver);
    qv_operator_destroy(op);

    double *links = zeros(CLIENT_SITES, 4 * sizeof(su3));
    links[100] = last ? INFINITY : 0;
    assert_int_equal(client_import_links(&client, (const matrix *)links), QV_OK);
    assert_refused(qv_operator_create(client.gauge, &action, &op), context,
                   "1 of the links hold NaN or infinity");
    assert_refused(qv_gauge_read(client.gauge, "/no/such/file"), context, "/no/such/file");
    assert_refused(qv_operator_create(client.gauge, &action, &op), context, "failed call");
    free(links);
    client_close(&client);

    assert_refused(client_open(&client, "abacus", false), client.context, "unknown backend \"abacus\"");
    assert_int_equal(qv_gauge_create(client.context, &client.gauge), QV_BAD_INPUT);
    client_close(&client);
}

static void bad_layouts_and_shifts_fail_on_every_rank(void **state)
{
    (void)state;
    const bool last = world_rank == world_size - 1;
    struct client client;
    assert_int_equal(client_open(&client, tested_targets[0], false), QV_OK);
    qv_context *context = client.context;
    const void *array = client.solution, *const four[] = {array, array, array, array};
    const struct {
        qv_layout layout;
        const char *reason;
    } faults[] = {{{.size = 0}, "qv_layout"},
                  {{sizeof(qv_layout), .order = QV_ODD_SITES + 1}, "order"},
                  {{sizeof(qv_layout), .order = QV_ODD_SITES}, "need all sites"},
                  {{sizeof(qv_layout), .precision = QV_HALF}, "double or single"},
                  {{sizeof(qv_layout), .memory = QV_DEVICE + 1}, "memory"},
                  {{sizeof(qv_layout), .stride = 72}, "stride"},
                  {{sizeof(qv_layout), .stride = 148}, "aligned"}};
    for (int n = 0; n < COUNT_OF(faults); n++)
        assert_refused(qv_gauge_import(client.gauge, four, last ? &faults[n].layout : NULL), context,
                       faults[n].reason);

    qv_action action = QV_ACTION_INIT;
    qv_solver_options options = QV_SOLVER_OPTIONS_INIT;
    qv_operator *op;
    qv_solver *solver;
    double *singular = zeros(CLIENT_SITES, sizeof(double[72]));
    action.site_term = singular;
    assert_refused(qv_operator_create(client.gauge, &action, &op), context, "given site term");
    free(singular);
    action.site_term = NULL;
    assert_int_equal(qv_operator_create(client.gauge, &action, &op), QV_OK);
    assert_refused(qv_operator_apply(op, last ? QV_SCHUR_SYMMETRIC + 1 : QV_FULL, 0, client.x, client.b),
                   context, "form");
    assert_refused(qv_operator_apply(last ? NULL : op, QV_FULL, 0, client.x, client.b), context, "NULL");
    options.equations = QV_SHIFTED;
    assert_int_equal(qv_solver_create(op, &options, &solver), QV_OK);
    assert_refused(qv_solve(solver, client.x, client.b), context, "QV_SHIFTED");
    assert_refused(qv_solve_shifted(last ? NULL : solver, client.x, client.b, &(double){1}, NULL), context,
                   "NULL");
    assert_refused(qv_solve_shifted(solver, client.x, client.b, last ? NULL : &(double){1}, NULL), context,
                   "NULL");
    assert_refused(qv_solve_shifted(solver, client.x, client.b, &(double){last ? -1 : 1}, NULL), context,
                   "negative");
    assert_refused(qv_solve_shifted(solver, client.x, client.b, &(double){1}, &(double){last ? NAN : 0.1}),
                   context, "tolerance");
    qv_solver_destroy(solver);
    qv_operator_destroy(op);
    client_close(&client);

    const qv_context_options outside = {sizeof outside,
                                        {4, 4, 4, 4 * world_size},
                                        {1, 1, 1, world_size},
                                        .coordinates = (int[]){0, 0, 0, world_rank + last}};
    assert_refused(qv_context_create(MPI_COMM_WORLD, &outside, &context), context, "outside the rank grid");
    qv_context_destroy(context);
}

/* Each of these would otherwise hang, or solve nobody's equation. */
static void ranks_that_disagree_are_refused(void **state)
{
    (void)state;
    if (world_size == 1)
        skip();
    const int last = world_rank == world_size - 1;
    qv_context *context;
    qv_context_options lattice = {
        sizeof lattice, {4 + 4 * last, 4, 4, 4 * world_size}, .grid = {1, 1, 1, world_size}};
    assert_refused(qv_context_create(MPI_COMM_WORLD, &lattice, &context), context, "ranks differ");
    qv_context_destroy(context);
    lattice.lattice[0] = 4;
    lattice.coordinates = (int[]){0, 0, 0, world_rank - last};
    assert_refused(qv_context_create(MPI_COMM_WORLD, &lattice, &context), context, "same coordinates");
    qv_context_destroy(context);

    struct client client;
    qv_field *field;
    qv_operator *op;
    qv_multigrid *multigrid;
    qv_solver *solver;
    qv_action action = QV_ACTION_INIT;
    qv_solver_options options = QV_SOLVER_OPTIONS_INIT;
    assert_int_equal(client_open(&client, tested_targets[0], false), QV_OK);
    context = client.context;
    assert_refused(qv_field_create(context, 1 + last, &field), context, "ranks differ");
    assert_refused(
        qv_multigrid_create(
            context, &(qv_multigrid_options){sizeof(qv_multigrid_options), .sweeps = 2 + last}, &multigrid),
        context, "ranks differ");
    action.csw = last;
    assert_refused(qv_operator_create(client.gauge, &action, &op), context, "ranks differ");
    for (action.time_direction = 0; action.time_direction < 4; action.time_direction++)
        assert_refused(qv_operator_create(client.gauge, &action, &op), context, "ranks differ");
    action.csw = action.csw_time = 1;
    action.time_direction = 3 - last;
    assert_refused(qv_operator_create(client.gauge, &action, &op), context, "ranks differ");
    action.time_direction = -1;
    assert_int_equal(qv_operator_create(client.gauge, &action, &op), QV_OK);
    options.stop = last ? QV_STOP_LATTICE : QV_STOP_AUTO;
    assert_refused(qv_solver_create(op, &options, &solver), context, "ranks differ");
    options.stop = QV_STOP_AUTO;
    qv_solver *solvers[2];
    for (int n = 0; n < 2; n++)
        assert_int_equal(qv_solver_create(op, &options, &solvers[n]), QV_OK);
    assert_refused(qv_solve(solvers[last], client.x, client.b), context, "ranks differ in the solver");
    qv_solver_destroy(solvers[0]), qv_solver_destroy(solvers[1]);
    assert_refused(qv_operator_apply(op, QV_FULL, last, client.x, client.b), context, "ranks differ");
    options.equations = last ? QV_NORMAL : QV_SHIFTED;
    assert_refused(qv_solver_create(op, &options, &solver), context, "ranks differ");
    options.equations = QV_SHIFTED;
    assert_int_equal(qv_solver_create(op, &options, &solver), QV_OK);
    assert_refused(qv_solve_shifted(solver, client.x, client.b, &(double){last}, NULL), context,
                   "ranks differ");
    qv_solver_destroy(solver);
    qv_operator_destroy(op);
    client_close(&client);
}

static void structs_of_an_older_version_keep_the_defaults(void **state)
{
    (void)state;
    struct client client;
    qv_operator *op;
    qv_solver *solver;
    const qv_action action = {offsetof(qv_action, csw), .mass = 0.2, .csw = NAN};
    const qv_solver_options options = {offsetof(qv_solver_options, tolerance), 1, QV_CG,
                                       .precision = QV_SINGLE};
    qv_result result = {offsetof(qv_result, residual), .residual = -1};
    assert_int_equal(client_open(&client, tested_targets[0], false), QV_OK);
    assert_int_equal(qv_operator_create(client.gauge, &action, &op), QV_OK);
    assert_int_equal(qv_solver_create(op, &options, &solver), QV_OK);
    assert_contains(qv_solver_describe(solver), "CG, single precision");
    assert_int_equal(qv_solve(solver, client.x, client.b), QV_OK);
    qv_solver_result(solver, 0, &result);
    assert_true(result.verdict == QV_CONVERGED && result.residual == -1);
    qv_solver_destroy(solver);
    qv_operator_destroy(op);
    client_close(&client);
}

int run_api_tests(void)
{
    const struct CMUnitTest api[] = {
        cmocka_unit_test(no_state_passes_from_one_solve_to_the_next),
        cmocka_unit_test(a_multigrid_setup_outlives_its_links_and_mass),
        cmocka_unit_test(slow_memory_stays_flat_over_a_hundred_cycles),
        cmocka_unit_test(a_solver_follows_a_refreshed_setup),
        cmocka_unit_test(multigrid_is_refused_before_its_setup_if_it_cannot_fit),
        cmocka_unit_test(the_public_action_is_the_reference_operator),
        cmocka_unit_test(a_dry_run_predicts_the_memory),
        cmocka_unit_test(bad_arguments_fail_on_every_rank),
        cmocka_unit_test(arrays_keep_their_gaps_and_their_order),
        cmocka_unit_test(bad_layouts_and_shifts_fail_on_every_rank),
        cmocka_unit_test(ranks_that_disagree_are_refused),
        cmocka_unit_test(structs_of_an_older_version_keep_the_defaults),
    };
    return cmocka_run_group_tests(api, NULL, NULL);
}
