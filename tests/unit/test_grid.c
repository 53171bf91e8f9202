/* Rank grids, the choice of target, and numbers in text. */
#include "lib/base/text.h"
#include "tests/unit/rig.h"

static void the_grid_with_the_least_halo_is_chosen(void **state)
{
    (void)state;
    static const struct {
        int lattice[4], ranks, grid[4];
    } cases[] = {
        {{16, 16, 16, 32}, 1, {1, 1, 1, 1}}, {{16, 16, 16, 32}, 2, {1, 1, 1, 2}},
        {{32, 8, 8, 8}, 4, {4, 1, 1, 1}},    {{6, 6, 6, 6}, 3, {1, 1, 1, 3}},
        {{8, 12, 8, 10}, 3, {1, 3, 1, 1}},   {{96, 96, 96, 192}, 2592, {6, 6, 6, 12}},
    };
    for (int n = 0; n < COUNT_OF(cases); n++) {
        struct status status = {0};
        struct geometry geometry;
        assert_int_equal(grid_divide(&geometry, &(struct grid_request){.lattice = {XYZT(cases[n].lattice)}},
                                     cases[n].ranks - 1, cases[n].ranks, &status),
                         SUCCESS);
        assert_memory_equal(geometry.grid, cases[n].grid, sizeof geometry.grid);
        assert_int_equal(global_site(&geometry, geometry.volume - 1), box_volume(cases[n].lattice) - 1);
    }
}

static void awkward_extents_are_refused_with_the_reason(void **state)
{
    (void)state;
    static const struct {
        struct grid_request request;
        int ranks;
        const char *reason;
    } cases[] = {
        {{{6, 6, 6, 6}, .grid = {1, 1, 1, 2}},
         2,
         "grid 1 1 1 2 does not cut the lattice 6 6 6 6 into equal, even"},
        {{{6, 6, 6, 6}, .grid = {0}}, 2, "no rank grid of 2 ranks"},
        {{{8, 8, 8, 8}, .grid = {0}}, 3, "no rank grid of 3 ranks"},
        {{{8, 8, 8, 8}, .grid = {1, 1, 2, 2}}, 2, "needs 4 ranks, but there are 2"},
        {{{8, 8, 8, 8}, .grid = {1, 0, 2, 1}}, 2, "does not cut"},
        {{{8, 8, 8, 7}, .grid = {0}}, 1, "must be even"},
        {{{8, 8, 0, 8}, .grid = {0}}, 1, "must be from 1"},
        {{{192, 192, 192, 384}, .grid = {0}}, 1, "use more ranks"},
    };
    for (int n = 0; n < COUNT_OF(cases); n++) {
        struct status status = {0};
        struct geometry geometry;
        assert_int_equal(grid_divide(&geometry, &cases[n].request, 0, cases[n].ranks, &status), BAD_INPUT);
        assert_contains(status.message, cases[n].reason);
    }
}

static void count_warning(void *user, int level, const char *line)
{
    *(int *)user += level == LOG_WARNING && strstr(line, "cannot fill");
}

static void the_widest_target_that_the_lattice_fills_runs(void **state)
{
    (void)state;
    enum target widest = TARGET_SCALAR;
    for (enum target target = 0; target < TARGETS; target++)
        widest = target_runs_on_this_cpu(target) ? target : widest;
    for (int extent = 6; extent <= 8; extent += 2) {
        int warnings = 0;
        struct status status = {.log = count_warning, .log_user = &warnings};
        struct domain domain;
        const struct domain_options options = {
            {{extent, extent, 6, 2 * world_size}, .grid = {1, 1, 1, world_size}}, .backend = "cpu"};
        assert_int_equal(domain_open(&domain, MPI_COMM_WORLD, &options, &status), SUCCESS);
        assert_int_equal(domain.device.target, extent == 8 ? widest : TARGET_SCALAR);
        assert_true(on_every_rank(warnings == (world_rank == 0 && domain.device.target != widest)));
        domain_close(&domain);
    }
}

static void one_ranks_failure_becomes_everyones(void **state)
{
    (void)state;
    struct status status = {0};
    struct comm comm;
    comm_open(&comm, MPI_COMM_WORLD, &status);
    for (int others = SUCCESS; others <= BAD_INPUT; others += BAD_INPUT) {
        status_clear(&status);
        if (world_rank == world_size - 1)
            status_fail(&status, MACHINE_FAILED, "a fault");
        else if (others)
            status_fail(&status, others, "what a caller might forgive");
        assert_true(on_every_rank(comm_agree(&comm) == MACHINE_FAILED && strstr(status.message, "a fault") &&
                                  !strstr(status.message, "rank ") == (world_size == 1)));
    }
    comm_close(&comm);
}

static void numbers_are_taken_whole_or_not_at_all(void **state)
{
    (void)state;
    double reals[2];
    int ints[3];
    assert_true(parse_reals(" 1.0D-10\t-.5\r\n", reals, 2) && reals[0] == 1e-10 && reals[1] == -0.5);
    assert_true(parse_ints("1, -2 ,+3 ", ints, 3) && ints[0] == 1 && ints[1] == -2 && ints[2] == 3);
    const char *const bad_reals[] = {"",     "nan", "inf",  "1e999", "0,125",
                                     "0x10", "1 2", "1.0e", "1-2",   "0.1x"};
    for (int n = 0; n < COUNT_OF(bad_reals); n++)
        assert_false(parse_reals(bad_reals[n], reals, 1));
    const char *const bad_ints[] = {"",       "1 2",     "1 2 3 4", "1 2 3,",
                                    "1,,2 3", "1 2 3.0", "1-2 3",   "1 2 4294967297"};
    for (int n = 0; n < COUNT_OF(bad_ints); n++)
        assert_false(parse_ints(bad_ints[n], ints, 3));
}

int run_grid_tests(void)
{
    const struct CMUnitTest grids[] = {
        cmocka_unit_test(the_grid_with_the_least_halo_is_chosen),
        cmocka_unit_test(awkward_extents_are_refused_with_the_reason),
        cmocka_unit_test(the_widest_target_that_the_lattice_fills_runs),
        cmocka_unit_test(one_ranks_failure_becomes_everyones),
        cmocka_unit_test(numbers_are_taken_whole_or_not_at_all),
    };
    return cmocka_run_group_tests(grids, NULL, NULL);
}
