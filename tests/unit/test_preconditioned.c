/* Solves with multigrid and with Schwarz. */
#include "tests/unit/solving.h"

#include <stdlib.h>

/* Returns the most iterations of any column. No safer stage may have helped. */
static int solve_and_confirm(struct rig *rig, const struct reference *reference, struct trial *trial)
{
    trial_run(trial, rig);
    trial_confirm(trial, rig, reference);
    assert_true(on_every_rank(!strstr(rig->warnings, "stalled")));
    int most = 0;
    for (int c = 0; c < trial->plan.max_columns; c++)
        most = trial->result[c].iterations > most ? trial->result[c].iterations : most;
    return most;
}

/* What a preconditioner must beat. */
static int bicgstab_iterations(struct rig *rig, const struct reference *reference, const spinor *source,
                               double tolerance)
{
    struct trial trial = {numbered_plan(2 * SINGLE, 1), &source, .tolerance = tolerance};
    const int iterations = solve_and_confirm(rig, reference, &trial);
    trial_release(&trial);
    return iterations;
}

/* With Schwarz if there is no null space. */
static struct plan preconditioned_plan(enum precision precision, int columns, struct null_space *space)
{
    return (struct plan){.method = FLEXIBLE_GMRES,
                         .preconditioning = space ? MULTIGRID : SCHWARZ,
                         .null_space = space,
                         .precision = precision,
                         .compress_links = true,
                         .parity = ODD,
                         .max_columns = columns};
}

static void multigrid_and_schwarz_solve_in_few_iterations(void **state)
{
    (void)state;
    if (world_size == 3)
        skip(); /* it has nothing that 2 and 4 lack, and is slow */
    const struct grid_request split = row_of(4, 4, 4, 4);
    const struct action action = clover_action(0, 1);
    struct reference reference = reference_create(split.lattice, SMOOTH_LINKS, 101);
    const spinor *sources[3] = {random_spinors(&reference, 102), NULL, random_spinors(&reference, 103)};
    FOR_EACH_TARGET(target)
    {
        struct rig rig;
        assert_true(rig_open(&rig, target, &split));
        rig_set_operator(&rig, &reference, &action);
        const int plain = bicgstab_iterations(&rig, &reference, sources[0], 1e-9);
        for (int n = 0; n < 4; n++) {
            const enum precision precision = n % 2 ? HALF : SINGLE;
            struct null_space space = {
                .plan = {precision, .vectors = 6, .setup_rounds = 1,
                         .smoother = n % 2 ? SMOOTHER_GAUSS_SEIDEL : SMOOTHER_SCHWARZ}};
            struct trial batch = {preconditioned_plan(precision, 3, n < 2 ? &space : NULL), sources,
                                  .tolerance = 1e-9},
                         alone = batch;
            set_case("%s, %s in %s", target, plan_name(&batch.plan), precision_name(precision));
            complete_null_space(&space, &rig);
            schwarz_complete_plan(&batch.plan.schwarz, &rig.domain, &rig.status);
            const int iterations = solve_and_confirm(&rig, &reference, &batch);
            assert_below(iterations, 0.6 * plain);

            alone.plan = batch.plan;
            alone.plan.max_columns = 1;
            alone.sources = sources + 2;
            if (precision == HALF) {
                trial_run(&alone, &rig);
                assert_memory_equal(alone.solutions[0], batch.solutions[2],
                                    reference.volume * sizeof(spinor));
            }
            trial_release(&batch), trial_release(&alone);
            null_space_release(&space);
        }
        rig_close(&rig);
    }
    free(reference.links), free((void *)sources[0]), free((void *)sources[2]);
}

/* Extents of 6 make odd aggregates, an odd number of Schwarz blocks and half-empty lanes; unit links have
 * fewer independent null vectors than are asked for. */
static void slow_awkward_lattices_and_actions_need_no_parameters(void **state)
{
    (void)state;
    if (world_size > 2)
        skip();
    const struct grid_request splits[] = {row_of(6, 6, 6, 6), row_of(4, 4, 4, 8), row_of(8, 4, 6, 8)};
    const struct action actions[] = {clover_action(-0.1, 1), clover_action(0.01, 0), twisted_action()};
    for (int n = 0; n < 3; n++) {
        struct reference reference = reference_create(
            splits[n].lattice, (enum link_kind[]){SMOOTH_LINKS, UNIT_LINKS, OPEN_LINKS}[n], 104);
        const spinor *source = random_spinors(&reference, 105);
        FOR_EACH_TARGET(target)
        {
            struct rig rig;
            if (!rig_open(&rig, target, &splits[n]))
                continue;
            rig_set_operator(&rig, &reference, &actions[n]);
            struct null_space space = {.plan = {HALF, .vectors = n == 1 ? 18 : 6}};
            complete_null_space(&space, &rig);
            for (int multigrid = 0; multigrid < 2; multigrid++) {
                struct trial trial = {preconditioned_plan(HALF, 1, multigrid ? &space : NULL), &source,
                                      .tolerance = 1e-8};
                schwarz_complete_plan(&trial.plan.schwarz, &rig.domain, &rig.status);
                assert_below(solve_and_confirm(&rig, &reference, &trial),
                             0.7 * bicgstab_iterations(&rig, &reference, source, 1e-8));
                trial_release(&trial);
            }
            null_space_release(&space);
            rig_close(&rig);
        }
        free(reference.links), free((void *)source);
    }
}

static void a_schwarz_cycle_talks_only_for_its_residuals(void **state)
{
    (void)state;
    const struct grid_request split = row_of(4, 4, 4, 4);
    const struct action action = clover_action(0.1, 1);
    const struct columns one = first_columns(1);
    struct reference reference = reference_create(split.lattice, RANDOM_LINKS, 106);
    struct rig rig;

    assert_true(rig_open(&rig, tested_targets[0], &split));
    rig_set_operator(&rig, &reference, &action);
    struct schur *schur = schur_of(&rig.pool, rig_narrow(&rig, HALF, true), ASYMMETRIC, ODD, 1);
    struct schwarz *schwarz = schwarz_of(&rig.pool, schur, &(struct schwarz_plan){{2, 2, 2, 2}, 1, 9}, 1);
    struct field r = linear_field(&rig.pool, &schur->linear, 1), z = field_like(&rig.pool, &r, 1);
    field_noise(&r, &one);
    const struct comm before = rig.domain.comm;
    schwarz_apply(schwarz, &z, false, &r, &one);
    assert_int_equal(rig.domain.comm.global_sums, before.global_sums);
    assert_int_equal(rig.domain.comm.exchanges - before.exchanges, 2);
    rig_close(&rig);
    free(reference.links);
}

int run_preconditioned_tests(void)
{
    const struct CMUnitTest preconditioned[] = {
        cmocka_unit_test(multigrid_and_schwarz_solve_in_few_iterations),
        cmocka_unit_test(slow_awkward_lattices_and_actions_need_no_parameters),
        cmocka_unit_test(a_schwarz_cycle_talks_only_for_its_residuals),
    };
    return cmocka_run_group_tests(preconditioned, NULL, NULL);
}
