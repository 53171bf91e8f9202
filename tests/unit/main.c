/* usage: [mpirun -n RANKS] unit-tests [--only PATTERN] [--quick] [TARGET...]
 * Without targets, all CPU targets that this machine runs are tested. A target that is named must run.
 * --quick leaves out the tests whose names begin with slow_. */
#include "lib/base/portable.h"
#include "lib/device/target.h"
#include "tests/simulated/control.h"
#include "tests/unit/harness.h"

#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

int world_rank, world_size;
const char *tested_targets[TARGETS + 1];

static char current_case[256];

void set_case(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(current_case, sizeof current_case, format, arguments);
    va_end(arguments);
}

void check_below(double value, double bound, const char *text, const char *file, int line)
{
    if (value < bound)
        return;
    print_error("%s is %g, not below %g, in the case: %s\n", text, value, bound, current_case);
    _fail(file, line);
}

void check_contains(const char *text, const char *part, const char *file, int line)
{
    if (strstr(text, part))
        return;
    print_error("\"%s\" lacks \"%s\", in the case: %s\n", text, part, current_case);
    _fail(file, line);
}

bool on_every_rank(bool holds)
{
    MPI_Allreduce(MPI_IN_PLACE, &holds, 1, MPI_C_BOOL, MPI_LAND, MPI_COMM_WORLD);
    return holds;
}

bool show_a_gpu_for_each_rank(bool shows)
{
#ifdef SIMULATED_DEVICE
    simulated.gpus = shows ? world_size : 1;
    return true;
#else
    (void)shows;
    return false;
#endif
}

void *zeros(size_t count, size_t size)
{
    void *memory = calloc(count, size);
    if (!memory)
        abort();
    return memory;
}

int main(int argc, char **argv)
{
    int threading, named = 0;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &threading);
    MPI_Comm_rank(MPI_COMM_WORLD, &world_rank);
    MPI_Comm_size(MPI_COMM_WORLD, &world_size);
    for (int i = 1; i < argc && named < TARGETS; i++) {
        if (!strcmp(argv[i], "--only") && i + 1 < argc)
            cmocka_set_test_filter(argv[++i]);
        else if (!strcmp(argv[i], "--quick"))
            cmocka_set_skip_filter("slow_*");
        else
            tested_targets[named++] = argv[i];
    }
    for (int target = 0, count = 0; !named && target < TARGETS; target++)
        if (target_runs_on_this_cpu(target))
            tested_targets[count++] = target_name(target);
    if (world_rank && !(freopen("/dev/null", "w", stdout) && freopen("/dev/null", "w", stderr)))
        return 1;
    printf("ranks: %d; targets:", world_size);
    FOR_EACH_TARGET(target)
    printf(" %s", target);
    printf("\n");

    int (*const groups[])(void) = {run_grid_tests,
                                   run_device_tests,
                                   run_operator_tests,
                                   run_symmetry_tests,
                                   run_solver_tests,
                                   run_physics_tests,
                                   run_file_tests,
                                   run_api_tests,
                                   run_halo_tests,
                                   run_placement_tests,
                                   run_krylov_tests,
                                   run_multigrid_tests,
                                   run_equation_tests,
                                   run_tail_tests,
                                   run_quark_tests,
                                   run_contraction_tests,
                                   run_gauge_tests,
                                   run_queued_tests,
                                   run_flow_tests,
                                   run_noise_tests,
                                   run_fixing_tests,
                                   run_forecast_tests,
                                   run_preconditioned_tests,
                                   run_fat_link_tests,
                                   run_staggered_tests,
                                   run_shared_basis_tests,
                                   run_eigen_tests,
                                   run_api_staggered_tests,
                                   run_api_algebra_tests,
                                   run_mobius_tests,
                                   run_api_mobius_tests,
#ifdef SIMULATED_DEVICE
                                   run_simulated_tests,
                                   run_warp_tests,
                                   run_nccl_tests
#endif
    };
    int failures = 0;
    for (int i = 0; i < COUNT_OF(groups); i++)
        failures += groups[i]();
    MPI_Finalize();
    return failures > 0;
}
