/* Solvers on a GPU, which the host queues ahead: in each transport, with and without graphs, and whenever it
 * looks. */
#include "comms/transport.h"
#include "solvers/solver.h"
#include "tests/unit/rig.h"

#include <stdlib.h>

enum { COLUMNS = 2 };

struct bench {
    struct rig rig;
    struct reference reference;
    spinor *sources[COLUMNS];
    struct field x, b;
    bool is_simulated;
};

struct solved {
    spinor *solutions[COLUMNS];
    int iterations[COLUMNS];
    int64_t hopped_sites;
    struct gpu_counts counts; /* without the set-up */
};

/* Cuts as many directions as the ranks allow. One rank sends halos to itself, if it `has_halos`. */
static struct grid_request split_with(bool has_halos)
{
    struct grid_request split = {.grid = {1, 1, 1, world_size},
                                 .self_halos = world_size == 1 && has_halos ? 12 : 0};
    for (int mu = 2; mu > 0 && split.grid[3] % 2 == 0 && split.grid[3] > 2; mu--) {
        split.grid[3] /= 2;
        split.grid[mu] = 2;
    }
    for (int mu = 0; mu < 4; mu++)
        split.lattice[mu] = 4 * split.grid[mu];
    return split;
}

/* The second source is a point, so that the columns pause at different times. */
static struct bench *bench_open(bool has_halos, double mass)
{
    bool has_gpu = false;
    FOR_EACH_TARGET(target)
    has_gpu |= !strcmp(target, "cuda");
    if (!has_gpu)
        skip();
    const struct grid_request split = split_with(has_halos);
    const struct action action = clover_action(mass, 1);
    struct bench *bench = zeros(1, sizeof *bench);
    bench->is_simulated = show_a_gpu_for_each_rank(true);
    bench->reference = reference_create(split.lattice, SMOOTH_LINKS, 130);
    bench->sources[0] = random_spinors(&bench->reference, 131);
    bench->sources[1] = zeros(bench->reference.volume, sizeof(spinor));
    *(double complex *)bench->sources[1] = 1;
    assert_true(rig_open(&bench->rig, "cuda", &split));
    rig_set_operator(&bench->rig, &bench->reference, &action);
    bench->x = rig_field(&bench->rig, DOUBLE, COLUMNS);
    bench->b = rig_field(&bench->rig, DOUBLE, COLUMNS);
    rig_put(&bench->rig, &bench->b, (const spinor *const *)bench->sources);
    return bench;
}

static void bench_close(struct bench *bench)
{
    rig_close(&bench->rig);
    show_a_gpu_for_each_rank(false);
    free(bench->reference.links), free(bench->sources[0]), free(bench->sources[1]), free(bench);
}

/* False if this machine lacks it. */
static bool use_transport(struct bench *bench, enum transport transport)
{
    assert_int_equal(transport_choose(&bench->rig.domain, &bench->rig.layout, transport), SUCCESS);
    const bool is_in_use = bench->rig.domain.transport == transport;
    assert_true(is_in_use || !bench->is_simulated);
    return is_in_use;
}

static const double shifts[COLUMNS] = {0.01, 2};

/* |b - M x| / |b|, or that of the shifted normal equations. */
static double true_residual(const struct bench *bench, const spinor *x, int column, bool is_shifted)
{
    const struct reference *reference = &bench->reference;
    spinor *product = reference_product(reference, &bench->rig.action, x);
    if (is_shifted) { /* M^+ = gamma5 M gamma5 */
        spinor *turned = gamma5_times(reference, product),
               *twice = reference_product(reference, &bench->rig.action, turned);
        free(product);
        product = gamma5_times(reference, twice);
        for (int n = 0; n < reference->volume * SPINOR; n++)
            ((double complex *)product)[n] += shifts[column] * ((const double complex *)x)[n];
        free(turned), free(twice);
    }
    const double residual = distance(reference, product, 1, bench->sources[is_shifted ? 0 : column]);
    free(product);
    return residual;
}

static struct solver_options options_for(enum wanted_method method, enum equation_kind equations)
{
    return (struct solver_options){.equations = equations,
                                   .tolerance = 1e-9,
                                   .max_iterations = 1000,
                                   .method = method,
                                   .precision = HALF,
                                   .max_columns = COLUMNS};
}

/* Asserts the true residuals. */
static struct solved solve(struct bench *bench, struct solver_options options)
{
    const struct device *device = &bench->rig.domain.device;
    const bool is_shifted = options.equations == SHIFTED_EQUATIONS;
    struct null_space null_space = {.plan = {.precision = HALF, .vectors = 6, .setup_rounds = 1}};
    if (options.method == WANTS_MULTIGRID) {
        assert_int_equal(multigrid_complete_plan(&null_space.plan, &bench->rig.domain, &bench->rig.status),
                         SUCCESS);
        options.null_space = &null_space;
    }
    struct field source = bench->b;
    source.part[EVEN].columns = source.part[ODD].columns =
        is_shifted ? 1 : COLUMNS; /* a GPU's lie one after another */

    struct solver solver = {0};
    assert_int_equal(solver_create(&solver, bench->rig.fermion, &options), SUCCESS);
    struct problem *problem = solver_pose(&solver, &bench->x, &source);
    for (int c = 0; c < COLUMNS && is_shifted; c++)
        problem->shift[c] = shifts[c];
    const struct device before = *device;
    solver_solve(&solver, COLUMNS);
    assert_string_equal(bench->rig.status.message, "");

    struct solved outcome = {
        .hopped_sites = device->done.hopped_sites - before.done.hopped_sites,
        .counts = {.launches = device->counts.launches - before.counts.launches,
                   .graph_launches = device->counts.graph_launches - before.counts.graph_launches,
                   .host_waits = device->counts.host_waits - before.counts.host_waits}};
    for (int c = 0; c < COLUMNS; c++) {
        outcome.iterations[c] = problem->result[c].iterations;
        outcome.solutions[c] = rig_get(&bench->rig, &bench->x, c);
        assert_below(true_residual(bench, outcome.solutions[c], c, is_shifted), options.tolerance + 1e-14);
    }
    solver_destroy(&solver);
    null_space_release(&null_space);
    return outcome;
}

static void release(struct solved *outcome)
{
    for (int c = 0; c < COLUMNS; c++)
        free(outcome->solutions[c]);
}

/* Releases the second. */
static void assert_same_bits(const struct bench *bench, const struct solved *wanted, struct solved found)
{
    for (int c = 0; c < COLUMNS; c++) {
        assert_int_equal(found.iterations[c], wanted->iterations[c]);
        assert_memory_equal(found.solutions[c], wanted->solutions[c],
                            bench->reference.volume * sizeof(spinor));
    }
    assert_int_equal(found.hopped_sites, wanted->hopped_sites);
    release(&found);
}

static void check_graphs_and_looks(struct bench *bench, struct solver_options options)
{
    struct domain *domain = &bench->rig.domain;
    struct solved first = solve(bench, options);
    assert_true(first.counts.graph_launches > 0);

    domain->avoids_graphs = true;
    const struct solved plain = solve(bench, options);
    assert_int_equal(plain.counts.graph_launches, 0);
    assert_int_equal(plain.counts.launches, first.counts.launches);
    assert_same_bits(bench, &first, plain);
    domain->avoids_graphs = false;

    for (domain->look_period = 1; domain->look_period <= (world_size > 2 ? 1 : 5); domain->look_period += 4) {
        const struct solved other = solve(bench, options);
        assert_true(domain->look_period > 1 || other.counts.host_waits > first.counts.host_waits);
        assert_same_bits(bench, &first, other);
    }
    domain->look_period = 0;
    release(&first);
}

static void check_method(enum wanted_method method, enum equation_kind equations)
{
    struct bench *bench = bench_open(true, -0.2);
    const struct solver_options options = options_for(method, equations);
    use_transport(bench, TRANSPORT_STAGED);
    struct solved staged = solve(bench, options);
    if (bench->is_simulated && use_transport(bench, TRANSPORT_DIRECT)) /* a real MPI may crash */
        assert_same_bits(bench, &staged, solve(bench, options));
    if (use_transport(bench, TRANSPORT_NCCL))
        check_graphs_and_looks(bench, options);
    release(&staged);
    bench_close(bench);
}

static void queued_bicgstab_is_the_same_in_every_way(void **state)
{
    (void)state;
    check_method(WANTS_BICGSTAB, PLAIN_EQUATIONS);
}

static void slow_queued_cg_is_the_same_in_every_way(void **state)
{
    (void)state;
    check_method(WANTS_CG, PLAIN_EQUATIONS);
}

static void slow_queued_multi_shift_cg_is_the_same_in_every_way(void **state)
{
    (void)state;
    check_method(WANTS_CG, SHIFTED_EQUATIONS);
}

static void slow_queued_multigrid_is_the_same_in_every_way(void **state)
{
    (void)state;
    check_method(WANTS_MULTIGRID, PLAIN_EQUATIONS);
}

static void queued_bicgstab_waits_less_than_every_second_iteration(void **state)
{
    (void)state;
    if (world_size > 2)
        skip();
    for (int has_halos = world_size > 1; has_halos < 2; has_halos++) {
        struct bench *bench = bench_open(has_halos, -0.2);
        struct solver_options options = options_for(WANTS_BICGSTAB, PLAIN_EQUATIONS);
        options.slice_bound = sqrt(options.tolerance);
        options.slice_direction = 3;
        if (!has_halos || use_transport(bench, TRANSPORT_NCCL)) {
            struct solved outcome = solve(bench, options);
            const double iterations = fmax(outcome.iterations[0], outcome.iterations[1]);
            assert_below(outcome.counts.host_waits / iterations, 0.5);
            assert_true(outcome.counts.graph_launches > 0);
            release(&outcome);
        }
        bench_close(bench);
    }
}

struct stopper {
    int after, seen;
};

/* On the last rank alone. */
static int stop_soon(void *user, int iterations, double residual)
{
    (void)residual;
    struct stopper *stopper = user;
    if (iterations >= stopper->after && !stopper->seen)
        stopper->seen = iterations;
    return stopper->seen && world_rank == world_size - 1;
}

static void queued_solves_stop_within_an_iteration_of_a_cancellation(void **state)
{
    (void)state;
    struct bench *bench = bench_open(true, -0.2);
    use_transport(bench, TRANSPORT_NCCL);
    struct stopper stopper = {.after = 32}; /* by then it replays a graph */
    struct solver_options options = options_for(WANTS_CG, PLAIN_EQUATIONS);
    options.tolerance = 1e-14;
    options.monitor = stop_soon;
    options.monitor_user = &stopper;
    struct solver solver = {0};
    assert_int_equal(solver_create(&solver, bench->rig.fermion, &options), SUCCESS);
    const struct problem *problem = solver_pose(&solver, &bench->x, &bench->b);
    assert_int_equal(solver_solve(&solver, COLUMNS), CANCELLED);
    assert_in_range(fmax(problem->result[0].iterations, problem->result[1].iterations), stopper.after,
                    stopper.seen + 1);
    status_clear(&bench->rig.status);
    solver_destroy(&solver);
    bench_close(bench);
}

int run_queued_tests(void)
{
    const struct CMUnitTest queued[] = {
        cmocka_unit_test(queued_bicgstab_is_the_same_in_every_way),
        cmocka_unit_test(slow_queued_cg_is_the_same_in_every_way),
        cmocka_unit_test(slow_queued_multi_shift_cg_is_the_same_in_every_way),
        cmocka_unit_test(slow_queued_multigrid_is_the_same_in_every_way),
        cmocka_unit_test(queued_bicgstab_waits_less_than_every_second_iteration),
        cmocka_unit_test(queued_solves_stop_within_an_iteration_of_a_cancellation),
    };
    return cmocka_run_group_tests(queued, NULL, NULL);
}
