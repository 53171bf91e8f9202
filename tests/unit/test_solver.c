#include "tests/unit/solving.h"

#include <stdlib.h>

/* A small problem that fills 16 lanes on any number of ranks. */
struct fixture {
    struct reference reference;
    struct grid_request split;
    spinor *source;
    struct action action;
};

static int set_up(void **state)
{
    struct fixture *f = *state = zeros(1, sizeof *f);
    const int lattice[4] = {4, 4, 4, 4 * world_size};
    f->reference = reference_create(lattice, SMOOTH_LINKS, 20);
    f->split = some_split(lattice);
    f->source = random_spinors(&f->reference, 21);
    f->action = clover_action(0.4, 1.2);
    return 0;
}

static int tear_down(void **state)
{
    struct fixture *f = *state;
    free(f->reference.links), free(f->source), free(f);
    return 0;
}

static void open_rig(struct rig *rig, const char *target, const struct fixture *f)
{
    assert_true(rig_open(rig, target, &f->split));
    rig_set_operator(rig, &f->reference, &f->action);
    rig->warnings[0] = '\0';
}

/* factor times the fixture's source, on the sites of one parity or, for -1, of both. */
static spinor *part_of_source(const struct fixture *f, double factor, int parity)
{
    spinor *part = zeros(f->reference.volume, sizeof *part);
    for (int site = 0; site < f->reference.volume; site++) {
        int x[4];
        box_coordinates(f->reference.lattice, site, x);
        for (int i = 0; (parity < 0 || parity == parity_of(x)) && i < SPINOR; i++)
            part[site].e[i / 3][i % 3] = factor * f->source[site].e[i / 3][i % 3];
    }
    return part;
}

static bool same_bits(const struct fixture *f, const spinor *a, const spinor *b)
{
    return !memcmp((const char *)a, (const char *)b, f->reference.volume * sizeof *a);
}

static bool warned(const struct rig *rig, const char *part)
{
    return !on_every_rank(!strstr(rig->warnings, part));
}

static void slow_every_method_precision_parity_and_halo_path_meets_the_true_residual(void **state)
{
    struct fixture f = *(struct fixture *)*state;
    f.action = twisted_action();
    f.action.mass = 0.5;
    FOR_EACH_TARGET(target)
    {
        for (int halos = world_size > 1; halos < 2; halos++) {
            struct rig rig;
            f.split.self_halos = halos ? 9 : 0;
            open_rig(&rig, target, &f);
            for (int n = 0; n < 2 * PLANS; n++) {
                struct trial trial = {numbered_plan(n / 2, 1), (const spinor *[]){f.source},
                                      .tolerance = 1e-13};
                trial.plan.parity = n % 2;
                trial_run(&trial, &rig);
                trial_confirm(&trial, &rig, &f.reference);
                trial_release(&trial);
            }
            assert_false(warned(&rig, "stalled"));
            rig_close(&rig);
        }
    }
}

static void slow_the_scale_of_the_source_does_not_matter(void **state)
{
    const struct fixture *f = *state;
    const spinor *sources[] = {f->source, part_of_source(f, 1e-30, -1), part_of_source(f, 1e30, -1)};
    FOR_EACH_TARGET(target)
    {
        struct rig rig;
        open_rig(&rig, target, f);
        for (int n = 0; n < PLANS; n++) {
            struct trial trial = {numbered_plan(n, 3), .sources = sources};
            trial_run(&trial, &rig);
            trial_confirm(&trial, &rig, &f->reference);
            for (int c = 1; c < 3; c++) {
                assert_below(
                    distance(&f->reference, trial.solutions[c], c == 1 ? 1e-30 : 1e30, trial.solutions[0]),
                    1e-10);
                assert_below(abs(trial.result[c].iterations - trial.result[0].iterations), 2);
            }
            trial_release(&trial);
        }
        rig_close(&rig);
    }
    free((void *)sources[1]), free((void *)sources[2]);
}

static void zero_and_one_parity_sources_and_exact_guesses(void **state)
{
    const struct fixture *f = *state;
    spinor *even = part_of_source(f, 1, EVEN), *odd = part_of_source(f, 1, ODD);
    const spinor *sources[] = {even, odd, NULL};
    FOR_EACH_TARGET(target)
    {
        struct rig rig;
        open_rig(&rig, target, f);
        for (int n = 0; n < PLANS; n++) {
            struct trial first = {numbered_plan(n, 3), .sources = sources};
            trial_run(&first, &rig);
            trial_confirm(&first, &rig, &f->reference);
            struct trial again = {first.plan, sources,
                                  .guesses =
                                      (const spinor *[]){first.solutions[0], first.solutions[1], f->source}};
            trial_run(&again, &rig);
            trial_confirm(&again, &rig, &f->reference);
            assert_int_equal(
                again.result[0].iterations + again.result[1].iterations + again.result[2].iterations, 0);
            struct trial empty = {numbered_plan(n, 1), .sources = sources + 2};
            trial_run(&empty, &rig);
            trial_confirm(&empty, &rig, &f->reference);
            for (int i = 0; i < f->reference.volume * SPINOR; i++)
                assert_true(((double complex *)again.solutions[2])[i] == 0 &&
                            ((double complex *)empty.solutions[0])[i] == 0);
            trial_release(&first), trial_release(&again), trial_release(&empty);
        }
        rig_close(&rig);
    }
    free(even), free(odd);
}

/* Twelve point sources, of which one is zero. */
static void a_column_depends_on_neither_companions_nor_threads(void **state)
{
    const struct fixture *f = *state;
    const spinor *sources[SPINOR] = {f->source};
    for (int c = 2; c < SPINOR; c++) {
        spinor *point = zeros(f->reference.volume, sizeof *point);
        point[c].e[c / 3][c % 3] = 1;
        sources[c] = point;
    }
    FOR_EACH_TARGET(target)
    {
        struct rig rig;
        open_rig(&rig, target, f);
        for (int n = 0; n < PLANS; n += 1 + (n < 2 * HALF)) {
            struct trial batch = {numbered_plan(n, SPINOR), .sources = sources},
                         alone = {numbered_plan(n, 1), .sources = sources + 7};
            rig.domain.device.threads = 1;
            trial_run(&batch, &rig);
            trial_confirm(&batch, &rig, &f->reference);
            rig.domain.device.threads = world_size == 1 ? 2 : 1;
            trial_run(&alone, &rig);
            assert_true(same_bits(f, alone.solutions[0], batch.solutions[7]));
            assert_int_equal(batch.result[1].iterations, 0);
            trial_release(&batch), trial_release(&alone);
        }
        rig_close(&rig);
    }
    for (int c = 2; c < SPINOR; c++)
        free((void *)sources[c]);
}

/* Each period of iterations may end in one update, which has up to three sums of its own. */
static void two_global_sums_serve_an_iteration_of_all_columns(void **state)
{
    const struct fixture *f = *state;
    spinor *other = random_spinors(&f->reference, 22), *odd = part_of_source(f, 1, ODD);
    struct rig rig;
    open_rig(&rig, tested_targets[0], f);
    rig.domain.look_period = 1; /* or a GPU would also sum in steps that no column takes */
    for (int n = 0; n < PLANS; n++) {
        struct trial trial = {numbered_plan(n, 3), .sources = (const spinor *[]){f->source, other, odd}};
        trial_run(&trial, &rig);
        int iterations = 0, updates = 0;
        for (int c = 0; c < 3; c++) {
            iterations = trial.result[c].iterations > iterations ? trial.result[c].iterations : iterations;
            updates = trial.result[c].updates > updates ? trial.result[c].updates : updates;
        }
        assert_int_equal(trial.code, SUCCESS);
        assert_below((double)trial.global_sums, 2 * iterations + 3 * (updates + 2));
        trial_release(&trial);
    }
    rig_close(&rig);
    free(other), free(odd);
}

static void an_impossible_tolerance_stops_early_and_says_so(void **state)
{
    const struct fixture *f = *state;
    FOR_EACH_TARGET(target)
    {
        struct rig rig;
        open_rig(&rig, target, f);
        struct trial trial = {numbered_plan(2 * HALF, 1), (const spinor *[]){f->source}, .tolerance = 1e-20,
                              .max_iterations = 30000};
        trial_run(&trial, &rig);
        assert_int_equal(trial.code, NOT_CONVERGED);
        assert_int_equal(trial.result->verdict, STALLED);
        assert_contains(rig.status.message, "did not converge");
        assert_below(trial.result->iterations, 500);
        assert_below(trial.result->residual, 1e-15);
        assert_true(warned(&rig, "BiCGStab in half precision stalled") &&
                    warned(&rig, "with BiCGStab in single") && warned(&rig, "with BiCGStab in double") &&
                    warned(&rig, "with CG in double"));
        trial_release(&trial);
        rig_close(&rig);
    }
}

/* At mass -2 the spectrum surrounds the origin, which defeats BiCGStab; at -8.5 the site term
 * is negative. */
static void slow_masses_near_and_beyond_critical_are_solved(void **state)
{
    struct fixture f = *(struct fixture *)*state;
    const double masses[] = {-0.35, -2, -8.5};
    const char *const *last = tested_targets;
    while (last[1])
        last++;
    for (int n = 0; n < (world_size == 1 ? 3 : 1); n++) {
        struct rig rig;
        f.action.mass = masses[n];
        open_rig(&rig, *last, &f);
        struct trial trial = {numbered_plan(2 * HALF + (n == 2), 1), (const spinor *[]){f.source},
                              .tolerance = 1e-9, .max_iterations = 30000};
        trial_run(&trial, &rig);
        trial_confirm(&trial, &rig, &f.reference);
        if (n == 1) {
            assert_true(warned(&rig, "with CG in double"));
            assert_below(trial.result->iterations, 10000);
        }
        trial_release(&trial);
        rig_close(&rig);
    }
}

static void the_iteration_limit_is_a_failure_with_the_true_residual(void **state)
{
    const struct fixture *f = *state;
    struct rig rig;
    open_rig(&rig, tested_targets[0], f);
    struct trial trial = {numbered_plan(2 * SINGLE, 1), (const spinor *[]){f->source}, .max_iterations = 5};
    trial_run(&trial, &rig);
    spinor *product = reference_product(&f->reference, &f->action, trial.solutions[0]);
    assert_int_equal(trial.code, NOT_CONVERGED);
    assert_int_equal(trial.result->verdict, OUT_OF_ITERATIONS);
    assert_int_equal(trial.result->iterations, 5);
    assert_below(fabs(distance(&f->reference, product, 1, f->source) / trial.result->residual - 1), 1e-9);
    free(product);
    trial_release(&trial);
    rig_close(&rig);
}

static void sources_and_guesses_out_of_range_are_refused(void **state)
{
    const struct fixture *f = *state;
    const double factors[] = {NAN, INFINITY, 1e-200, 1e200};
    FOR_EACH_TARGET(target)
    {
        struct rig rig;
        open_rig(&rig, target, f);
        for (int n = 0; n < COUNT_OF(factors); n++) {
            spinor *bad = part_of_source(f, factors[n], EVEN);
            struct trial trial = {numbered_plan(0, 2), .sources = (const spinor *[]){f->source, bad}};
            trial_run(&trial, &rig);
            assert_int_equal(trial.code, BAD_INPUT);
            assert_contains(rig.status.message, "column 1 of the source");
            status_clear(&rig.status);
            trial_release(&trial);
            free(bad);
        }
        spinor *bad = part_of_source(f, NAN, ODD);
        struct trial trial = {numbered_plan(1, 1), (const spinor *[]){f->source},
                              .guesses = (const spinor *[]){bad}};
        trial_run(&trial, &rig);
        assert_int_equal(trial.code, BAD_INPUT);
        assert_contains(rig.status.message, "column 0 of the guess");
        trial_release(&trial);
        free(bad);
        rig_close(&rig);
    }
}

int run_solver_tests(void)
{
    const struct CMUnitTest solvers[] = {
        cmocka_unit_test(slow_every_method_precision_parity_and_halo_path_meets_the_true_residual),
        cmocka_unit_test(slow_the_scale_of_the_source_does_not_matter),
        cmocka_unit_test(zero_and_one_parity_sources_and_exact_guesses),
        cmocka_unit_test(a_column_depends_on_neither_companions_nor_threads),
        cmocka_unit_test(two_global_sums_serve_an_iteration_of_all_columns),
        cmocka_unit_test(an_impossible_tolerance_stops_early_and_says_so),
        cmocka_unit_test(slow_masses_near_and_beyond_critical_are_solved),
        cmocka_unit_test(the_iteration_limit_is_a_failure_with_the_true_residual),
        cmocka_unit_test(sources_and_guesses_out_of_range_are_refused),
    };
    return cmocka_run_group_tests(solvers, set_up, tear_down);
}
