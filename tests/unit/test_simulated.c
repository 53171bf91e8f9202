/* What only the simulated device can show: that each wait is needed, and what a failing GPU does to a job. */
#include "comms/transport.h"
#include "dslash/schur.h"
#include "lib/fields/algebra.h"
#include "tests/simulated/control.h"
#include "tests/simulated/profile.h"
#include "tests/unit/client.h"

#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { SEEDS = 8 };

/* |S^2 v|^2: four hops in a row, with no wait of the host's in between but those of the halos. */
static double norm_after_four_hops(enum transport transport, enum simulated_wait removed, unsigned seed)
{
    const int lattice[4] = {4, 4, 4, 4 * world_size};
    const struct grid_request split = some_split(lattice);
    const struct action action = clover_action(0.1, 1);
    const struct columns one = first_columns(1);
    struct reference reference = reference_create(lattice, RANDOM_LINKS, 80);
    const spinor *plain = random_spinors(&reference, 81);
    struct rig rig;

    struct sums sums;
    show_a_gpu_for_each_rank(true);
    assert_true(rig_open(&rig, "cuda", &split));
    transport_choose(&rig.domain, &rig.layout, transport);
    assert_int_equal(rig.domain.transport, transport);
    rig_set_operator(&rig, &reference, &action);
    struct field v = rig_field(&rig, DOUBLE, 1);
    rig_put(&rig, &v, &plain);
    struct schur *schur = schur_of(&rig.pool, rig.fermion, SYMMETRIC, ODD, 1);
    struct field w = linear_field(&rig.pool, &schur->linear, 1);

    simulated.seed = seed;
    simulated.removed_wait = removed;
    linear_apply(&schur->linear, &(struct product){.out = &w, .in = &v}, &one);
    linear_apply(&schur->linear,
                 &(struct product){.out = &v, .in = &w, .sums = domain_begin_sum(&rig.domain)}, &one);
    const int code = domain_sum(&rig.domain, &sums);
    assert_true(code == SUCCESS || removed != NO_WAIT_REMOVED);
    status_clear(&rig.status);
    simulated.removed_wait = NO_WAIT_REMOVED;
    rig_close(&rig);
    show_a_gpu_for_each_rank(false);
    free(reference.links), free((void *)plain);
    return code ? NAN : sums.of[0][SUM_NORM2];
}

static void any_allowed_order_gives_the_same_bits(void **state)
{
    (void)state;
    const double first = norm_after_four_hops(TRANSPORT_STAGED, NO_WAIT_REMOVED, 0);
    for (unsigned seed = 1; seed < SEEDS; seed++)
        assert_true(norm_after_four_hops(TRANSPORT_STAGED + seed % 3, NO_WAIT_REMOVED, seed) == first);
}

static void removing_any_wait_gives_a_wrong_answer(void **state)
{
    (void)state;
    if (kernels_are_traced()) /* the trace would end the first hop that reads a halo too early */
        skip();
    const double right = norm_after_four_hops(TRANSPORT_STAGED, NO_WAIT_REMOVED, 0);
    for (enum simulated_wait wait = HALO_FOR_COMPUTE; wait <= HOST_FOR_HALO; wait++) {
        int wrong = 0;
        for (unsigned seed = 0; seed < SEEDS; seed++)
            wrong += norm_after_four_hops(TRANSPORT_STAGED, wait, seed) != right;
        set_case("wait %d", wait);
        assert_below(SEEDS / 2.0, wrong);
    }
    assert_true(norm_after_four_hops(TRANSPORT_DIRECT, HOST_FOR_HALO, 0) != right);
    assert_true(norm_after_four_hops(TRANSPORT_NCCL, HALO_FOR_COMPUTE, 0) != right ||
                norm_after_four_hops(TRANSPORT_NCCL, HALO_FOR_COMPUTE, 1) != right);
    assert_true(norm_after_four_hops(TRANSPORT_NCCL, COMPUTE_FOR_HALO, 0) != right);
}

static void direct_halos_are_used_only_if_mpi_has_them_and_they_work(void **state)
{
    (void)state;
    static const struct {
        enum simulated_mpi mpi;
        const char *warning;
    } cases[] = {{CUDA_AWARE_MPI, NULL},
                 {UNAWARE_MPI, "reports that it is not CUDA-aware"},
                 {FAULTY_MPI, "delivered wrong data"}};
    const struct grid_request split = some_split((int[]){4, 4, 4, 4 * world_size});
    for (int n = 0; n < COUNT_OF(cases); n++) {
        const char *warning = cases[n].warning;
        struct rig rig;
        assert_true(rig_open(&rig, "cuda", &split));
        simulated.mpi = world_rank == world_size - 1 ? cases[n].mpi : CUDA_AWARE_MPI;
        assert_int_equal(transport_choose(&rig.domain, &rig.layout, TRANSPORT_DIRECT), SUCCESS);
        simulated.mpi = CUDA_AWARE_MPI;
        assert_true(on_every_rank(rig.domain.transport == (warning ? TRANSPORT_STAGED : TRANSPORT_DIRECT)));
        assert_true(
            on_every_rank(world_rank || (warning ? !!strstr(rig.warnings, warning) : !*rig.warnings)));
        rig_close(&rig);
    }
}

static void without_nccl_auto_believes_no_mpi_but_crays_with_its_switch(void **state)
{
    (void)state;
    const struct grid_request split = some_split((int[]){4, 4, 4, 4 * world_size});
    for (int is_cray = 0; is_cray < 2; is_cray++) {
        for (int has_switch = 0; has_switch < 2; has_switch++) {
            struct rig rig;
            assert_true(rig_open(&rig, "cuda", &split));
            setenv("MPICH_GPU_SUPPORT_ENABLED", has_switch ? "1" : "0", 1);
            simulated.nccl = NO_NCCL;
            simulated.is_cray_mpi = is_cray;
            simulated.mpi = is_cray && has_switch ? CUDA_AWARE_MPI : BOASTING_MPI;
            assert_int_equal(transport_choose(&rig.domain, &rig.layout, TRANSPORT_AUTO), SUCCESS);
            assert_int_equal(rig.domain.transport,
                             is_cray && has_switch ? TRANSPORT_DIRECT : TRANSPORT_STAGED);
            rig_close(&rig);
        }
    }
    unsetenv("MPICH_GPU_SUPPORT_ENABLED");
    simulated.is_cray_mpi = false;
    simulated.nccl = SOUND_NCCL;
}

static void the_orders_of_halos_are_compared_in_one_block_shape(void **state)
{
    (void)state;
    const int lattice[4] = {4, 4, 4, 4 * world_size};
    const struct grid_request split = some_split(lattice);
    const struct action action = clover_action(0.1, 0);
    const struct columns one = first_columns(1);
    struct reference reference = reference_create(lattice, UNIT_LINKS, 85);
    struct rig rig;

    assert_true(rig_open(&rig, "cuda", &split));
    rig_set_operator(&rig, &reference, &action);
    struct field v = rig_field(&rig, DOUBLE, 1);
    field_zero(&v, &one);
    struct hopper *hopper = hopper_of(&rig.pool, rig.fermion, 1);
    unsigned widths[2] = {0, 0}; /* of untimed and of timed passes */
    while (hopper->halo.trial.choice == OVERLAP_AUTO) {
        const bool is_timed = overlap_is_timed(&hopper->halo.trial);
        simulated.block_widths = 0;
        /* Each is another variant, with a search of its own. */
        const struct field *x = hopper->halo.trial.passes % 4 ? NULL : &v;
        hop_apply(hopper, &(struct hop){.parity = EVEN, .out = &v, .in = &v, .x = x}, &one);
        widths[is_timed] |= simulated.block_widths;
    }
    assert_true(__builtin_popcount(widths[false]) > 1);
    assert_int_equal(__builtin_popcount(widths[true]), 1);
    rig_close(&rig);
    free(reference.links);
}

static void the_library_counts_what_the_runtime_sees(void **state)
{
    (void)state;
    struct client client;
    qv_context_info info = QV_CONTEXT_INFO_INIT;
    simulated.launches = simulated.host_waits = 0;
    simulated.bytes_to_device = simulated.bytes_to_host = 0;
    assert_int_equal(client_open(&client, "cuda", false), QV_OK);
    assert_int_equal(client_use_multigrid(&client), QV_OK);
    assert_int_equal(client_solve(&client, 50, 2, 1, 1), QV_OK);
    qv_context_describe(client.context, &info);
    assert_true(on_every_rank(
        info.launches == simulated.launches && info.host_waits == simulated.host_waits &&
        info.bytes_to_device == simulated.bytes_to_device && info.bytes_to_host == simulated.bytes_to_host));
    assert_true(info.launches > info.host_waits && info.host_waits > 0 && info.bytes_to_host > 0);
    client_close(&client);
}

/* The first tenant comes late, and the others must still follow it. */
static void tenants_share_a_gpus_memory_and_take_turns_to_upload(void **state)
{
    (void)state;
    const int lattice[4] = {2, 2, 2, 2 * world_size};
    struct reference reference = reference_create(lattice, UNIT_LINKS, 84);
    struct rig rig;
    simulated.gpus = 2;
    assert_true(rig_open(&rig, "cuda", &(struct grid_request){.lattice = {XYZT(lattice)}}));
    const int tenants = (world_size + 1 - world_rank % 2) / 2;
    assert_true(on_every_rank(simulated.current_gpu == world_rank % 2 &&
                              rig.domain.tenants.count == tenants &&
                              rig.domain.device.gpu_room == 80 * 0x1p30 / tenants));
    rig.domain.transport = TRANSPORT_DIRECT; /* staged margins would be the last upload */
    usleep(world_rank < 2 ? 50000 : 0);
    rig_set_links(&rig, &reference);
    double *uploads = zeros(world_size, sizeof *uploads);
    MPI_Allgather(&simulated.last_upload_at, 1, MPI_DOUBLE, uploads, 1, MPI_DOUBLE, MPI_COMM_WORLD);
    for (int rank = 2; rank < world_size; rank++)
        assert_below(uploads[rank - 2], uploads[rank]);
    rig_close(&rig);
    simulated.gpus = 1;
    free(uploads), free(reference.links);
}

/* A machine with two sockets, as hwloc reads it: this rank runs on the second, which has the second GPU. */
static void a_rank_takes_the_gpu_on_its_own_socket(void **state)
{
    (void)state;
    const int cpu = sched_getcpu();
    if (!HAVE_HWLOC || world_size > 1 || cpu > 30)
        skip();
    char path[] = "/tmp/quiver-topology-XXXXXX";
    FILE *file = fdopen(mkstemp(path), "w");
    const char *const sets = "<object type=\"%s\" os_index=\"%d\" cpuset=\"%#x\" complete_cpuset=\"%#x\" "
                             "nodeset=\"0x1\" complete_nodeset=\"0x1\"%s>\n";
    const unsigned all = 1U << cpu | 1U << 31;
    fputs("<topology version=\"2.0\">\n", file);
    fprintf(file, sets, "Machine", 0, all, all, "");
    fprintf(file, sets, "NUMANode", 0, all, all, "/");
    for (int socket = 1; socket >= 0; socket--) {
        const int own = socket ? cpu : 31;
        fprintf(file, sets, "Package", socket, 1U << own, 1U << own, "");
        fprintf(file, sets, "PU", own, 1U << own, 1U << own, "/");
        fprintf(file,
                "<object type=\"PCIDev\" pci_busid=\"0000:0%d:00.0\" pci_type=\"0302 [10de:2330] [0000:0000] "
                "a1\"/>\n</object>\n",
                socket + 1);
    }
    fputs("</object>\n</topology>\n", file);
    fclose(file);

    struct rig rig;
    setenv("HWLOC_XMLFILE", path, 1);
    setenv("HWLOC_THISSYSTEM", "1", 1);
    simulated.gpus = 3;
    cpu_set_t before, only = {0};
    CPU_SET(cpu, &only);
    sched_getaffinity(0, sizeof before, &before);
    sched_setaffinity(0, sizeof only, &only);
    assert_true(rig_open(&rig, "cuda", &(struct grid_request){.lattice = {2, 2, 2, 2}}));
    sched_setaffinity(0, sizeof before, &before);
    const int chosen = simulated.current_gpu;
    rig_close(&rig);
    simulated.gpus = 1;
    unsetenv("HWLOC_XMLFILE"), unsetenv("HWLOC_THISSYSTEM"), unlink(path);
    assert_int_equal(chosen, 1);
}

/* The kernel refuses to read such memory, where the program itself would crash. */
static void host_code_cannot_read_device_memory(void **state)
{
    (void)state;
    struct rig rig;
    int ends[2];
    assert_true(rig_open(&rig, "cuda", &(struct grid_request){.lattice = {2, 2, 2, 2 * world_size}}));
    assert_int_equal(pipe(ends), 0);
    assert_int_equal(write(ends[1], pool_take(&rig.pool, PINNED_MEMORY, 8), 8), 8);
    assert_int_equal(write(ends[1], pool_take(&rig.pool, DEVICE_MEMORY, 8), 8), -1);
    close(ends[0]), close(ends[1]);
    rig_close(&rig);
}

/* Fails the last rank's nth call, for growing n, until a whole solve gets through. */
static void check_failures(qv_method method, int *countdown, int step, const char *reason)
{
    if (world_size > 2)
        skip(); /* further ranks are bystanders, as the first is */
    qv_status status = QV_MACHINE_FAILED;
    int n = 1;
    for (; status; n += step) {
        struct client client;
        *countdown = world_rank == world_size - 1 ? n : 0;
        status = client_open(&client, "cuda", false);
        client.method = method;
        status = status || method != QV_MULTIGRID ? status : client_use_multigrid(&client);
        status = status ? status : client_solve(&client, 50, 2, 1, 1);
        set_case("failure of call %d", n);
        assert_true(
            on_every_rank((status == QV_OK) == on_every_rank(*countdown > 0 || world_rank < world_size - 1)));
        assert_true(on_every_rank(
            !status || (status == QV_MACHINE_FAILED && strstr(qv_message(client.context), reason))));
        *countdown = 0;
        client_close(&client);
        assert_true(on_every_rank(simulated.blocks_held == 0 && simulated.open_ranges == 0));
    }
    assert_below(20, n);
}

static void a_failed_allocation_ends_every_rank_and_leaks_nothing(void **state)
{
    (void)state;
    check_failures(QV_METHOD_AUTO, &simulated.allocations_to_failure, 1, "bytes were needed");
}

static void a_failed_launch_ends_every_rank_without_a_hang(void **state)
{
    (void)state;
    check_failures(QV_METHOD_AUTO, &simulated.launches_to_failure, 5, "CUDA failed");
}

static void slow_failures_within_multigrid_and_schwarz_end_every_rank(void **state)
{
    (void)state;
    if (world_size != 2)
        skip();
    check_failures(QV_SCHWARZ, &simulated.allocations_to_failure, 7, "bytes were needed");
    check_failures(QV_MULTIGRID, &simulated.allocations_to_failure, 23, "bytes were needed");
    check_failures(QV_MULTIGRID, &simulated.launches_to_failure, 331, "CUDA failed");
}

int run_simulated_tests(void)
{
    const struct CMUnitTest simulated_device[] = {
        cmocka_unit_test(any_allowed_order_gives_the_same_bits),
        cmocka_unit_test(removing_any_wait_gives_a_wrong_answer),
        cmocka_unit_test(direct_halos_are_used_only_if_mpi_has_them_and_they_work),
        cmocka_unit_test(without_nccl_auto_believes_no_mpi_but_crays_with_its_switch),
        cmocka_unit_test(the_orders_of_halos_are_compared_in_one_block_shape),
        cmocka_unit_test(the_library_counts_what_the_runtime_sees),
        cmocka_unit_test(tenants_share_a_gpus_memory_and_take_turns_to_upload),
        cmocka_unit_test(a_rank_takes_the_gpu_on_its_own_socket),
        cmocka_unit_test(host_code_cannot_read_device_memory),
        cmocka_unit_test(a_failed_allocation_ends_every_rank_and_leaks_nothing),
        cmocka_unit_test(a_failed_launch_ends_every_rank_without_a_hang),
        cmocka_unit_test(slow_failures_within_multigrid_and_schwarz_end_every_rank),
    };
    return cmocka_run_group_tests(simulated_device, NULL, NULL);
}
