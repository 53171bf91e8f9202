/* Transports, the two orders of a hop, and ranks that placement has renumbered. */
#include "comms/transport.h"
#include "tests/unit/solving.h"

#include <stdlib.h>

/* Cuts as many directions as the ranks allow. */
static struct grid_request widest_split(void)
{
    struct grid_request split = {.grid = {1, 1, 1, world_size}, .self_halos = world_size == 1 ? 12 : 0};
    for (int mu = 2; mu >= 0 && split.grid[3] % 2 == 0 && split.grid[3] > 2; mu--) {
        split.grid[3] /= 2;
        split.grid[mu] = 2;
    }
    for (int mu = 0; mu < 4; mu++)
        split.lattice[mu] = 4 * split.grid[mu];
    return split;
}

/* The solve is cut short: by then "auto" has tried both orders and chosen. */
static void halos_give_the_same_bits_in_every_transport_and_order(void **state)
{
    (void)state;
    const struct grid_request split = widest_split();
    const struct action action = clover_action(-1, 1);
    struct reference reference = reference_create(split.lattice, RANDOM_LINKS, 90);
    const spinor *sources[2] = {random_spinors(&reference, 91), random_spinors(&reference, 92)};
    spinor *wanted = reference_product(&reference, &action, sources[0]);
    FOR_EACH_TARGET(target)
    {
        struct rig rig;
        struct trial first = {0};
        spinor *first_product = zeros(reference.volume, sizeof(spinor));
        const bool is_simulated = show_a_gpu_for_each_rank(true) && !strcmp(target, "cuda");
        assert_true(rig_open(&rig, target, &split));
        rig_set_operator(&rig, &reference, &action);
        for (int n = 0; n < (device_is_gpu(&rig.domain.device) ? 9 : 3); n++) {
            const enum transport transport = TRANSPORT_STAGED + n / 3;
            assert_int_equal(transport_choose(&rig.domain, &rig.layout, transport), SUCCESS);
            assert_true(rig.domain.transport == transport || !is_simulated);
            const bool has_nccl = rig.domain.transport == TRANSPORT_NCCL;
            rig.domain.overlap = n % 3;
            set_case("%s, transport %d, overlap %d", target, rig.domain.transport, rig.domain.overlap);
            spinor *product = rig_apply(&rig, rig.fermion, sources[0], false);
            assert_below(distance(&reference, product, 1, wanted), 1e-15);
            if (n == 0)
                memcpy(first_product, product, reference.volume * sizeof(spinor));
            assert_memory_equal(product, first_product, reference.volume * sizeof(spinor));
            free(product);

            struct comm *comm = &rig.domain.comm;
            struct trial trial = {numbered_plan(2 * HALF, 2), sources, .max_iterations = 11};
            comm->exchanges = comm->overlapped_exchanges = 0;
            trial_run(&trial, &rig);
            assert_int_equal(trial.code, NOT_CONVERGED);
            status_clear(&rig.status);
            assert_int_equal(comm->overlapped_exchanges > 0, rig.domain.overlap != OVERLAP_OFF);
            assert_int_equal(comm->overlapped_exchanges < comm->exchanges,
                             rig.domain.overlap == OVERLAP_OFF ||
                                 (rig.domain.overlap == OVERLAP_AUTO && !has_nccl));
            if (n == 0) {
                first = trial;
                continue;
            }
            for (int c = 0; c < 2 && (!has_nccl || world_size <= 2); c++) /* MPI has its own order for sums */
                assert_memory_equal(trial.solutions[c], first.solutions[c],
                                    reference.volume * sizeof(spinor));
            trial_release(&trial);
        }
        trial_release(&first);
        rig_close(&rig);
        show_a_gpu_for_each_rank(false);
        free(first_product);
    }
    free(reference.links), free(wanted), free((void *)sources[0]), free((void *)sources[1]);
}

/* One rank alone is slow in one order, by far more than a busy machine could make up. */
static void all_ranks_keep_the_faster_order_of_halos(void **state)
{
    (void)state;
    const struct grid_request split = widest_split();
    struct rig rig;
    assert_true(rig_open(&rig, "scalar", &split));
    for (int faster = 0; faster < 2; faster++) {
        struct overlap_trial trial = {0};
        bool overlaps = false;
        for (int pass = 0; pass < 50; pass++) {
            overlaps = overlap_begin(&trial, &rig.domain, 3);
            trial.began -= overlaps != faster && world_rank == world_size - 1 ? 100 : 0;
            overlap_end(&trial, &rig.domain);
        }
        assert_true(on_every_rank(overlaps == faster && overlap_begin(&trial, &rig.domain, 1) == faster));
    }
    rig_close(&rig);
}

/* The ranks are dealt out to two nodes in turn, which is the worst order. */
static void halos_are_right_after_placement(void **state)
{
    (void)state;
    const struct grid_request split = {{4, 4, 4, 4 * world_size}, .grid = {1, 1, 1, world_size}};
    const struct action action = clover_action(0.1, 1);
    struct reference reference = reference_create(split.lattice, RANDOM_LINKS, 93);
    spinor *in = random_spinors(&reference, 94), *wanted = reference_product(&reference, &action, in);
    for (enum placement placement = PLACEMENT_AUTO; placement <= PLACEMENT_LATENCY; placement++) {
        struct rig rig;
        assert_true(
            rig_open_with(&rig, &(struct domain_options){split, tested_targets[0], .placement = placement,
                                                         .pretended_nodes = 2}));
        const int place = rig.domain.geometry.origin[3] / 4;
        const int grouped = world_rank / 2 + world_rank % 2 * ((world_size + 1) / 2);
        assert_true(on_every_rank(place == (placement == PLACEMENT_IN_ORDER ? world_rank : grouped)));
        assert_int_equal(rig.domain.nodes, world_size > 1 ? 2 : 1);
        rig_set_operator(&rig, &reference, &action);
        spinor *product = rig_apply(&rig, rig.fermion, in, false);
        assert_below(distance(&reference, product, 1, wanted), 1e-15);
        free(product);

        if (world_rank == 1)
            status_fail(&rig.status, MACHINE_FAILED, "a fault");
        if (comm_agree(&rig.domain.comm))
            assert_string_equal(rig.status.message, "rank 1: a fault");
        rig_close(&rig);
    }
    free(reference.links), free(in), free(wanted);
}

/* Each rank is a node, and the switches hold the even ranks and the odd ones. */
static void slurms_switches_keep_their_halos_inside(void **state)
{
    (void)state;
    const struct grid_request split = {{4, 4, 4, 4 * world_size}, .grid = {1, 1, 1, world_size}};
    struct rig rig;
    setenv("SLURM_TOPOLOGY_ADDR", world_rank % 2 ? "top.leaf1.a" : "top.leaf2.b", 1);
    assert_true(
        rig_open_with(&rig, &(struct domain_options){split, "scalar", .pretended_nodes = world_size}));
    unsetenv("SLURM_TOPOLOGY_ADDR");
    const int place = rig.domain.geometry.origin[3] / 4;
    assert_true(on_every_rank((place < (world_size + 1) / 2) == (world_rank % 2 == 0)));
    rig_close(&rig);
}

int run_halo_tests(void)
{
    const struct CMUnitTest halos[] = {
        cmocka_unit_test(halos_give_the_same_bits_in_every_transport_and_order),
        cmocka_unit_test(all_ranks_keep_the_faster_order_of_halos),
        cmocka_unit_test(halos_are_right_after_placement),
        cmocka_unit_test(slurms_switches_keep_their_halos_inside),
    };
    return cmocka_run_group_tests(halos, NULL, NULL);
}
