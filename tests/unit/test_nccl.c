/* NCCL on the simulated device: when it is chosen, what its failures do, and that the stand-in keeps its
 * rules. */
#include "comms/transport.h"
#include "tests/simulated/control.h"
#include "tests/unit/client.h"

#include <cuda_runtime_api.h>
#include <stdlib.h>

static void open_rig(struct rig *rig)
{
    const struct grid_request split = some_split((int[]){4, 4, 4, 4 * world_size});
    assert_true(rig_open(rig, "cuda", &split));
}

static void nccl_is_used_only_where_it_loads_has_the_gpus_and_works(void **state)
{
    (void)state;
    static const struct {
        enum simulated_nccl nccl;
        bool shares_gpu;
        int failing_call;
        const char *reason;
    } cases[] = {{SOUND_NCCL, false, 0, NULL},
                 {NO_NCCL, false, 0, "NCCL cannot be loaded: libnccl.so.2"},
                 {OLD_NCCL, false, 0, "older than"},
                 {NCCL_WITHOUT_GRAPHS, false, 0, "NCCL failed while queueing a sum"},
                 {FAULTY_NCCL, false, 0, "NCCL delivered wrong data"},
                 {SOUND_NCCL, false, 2, "NCCL failed while queueing halos"},
                 {SOUND_NCCL, true, 0, "a GPU for each rank"}};
    for (int n = 0; n < COUNT_OF(cases) - (world_size == 1); n++) {
        const bool is_last_rank = world_rank == world_size - 1;
        struct rig rig;
        show_a_gpu_for_each_rank(!cases[n].shares_gpu);
        open_rig(&rig);
        for (int is_asked_for = 0; is_asked_for < 2; is_asked_for++) {
            set_case("case %d", n);
            simulated.nccl = is_last_rank ? cases[n].nccl : SOUND_NCCL;
            simulated.nccl_calls_to_failure = is_last_rank ? cases[n].failing_call : 0;
            transport_choose(&rig.domain, &rig.layout, is_asked_for ? TRANSPORT_NCCL : TRANSPORT_AUTO);
            assert_string_equal(rig.status.message, "");
            assert_true(
                on_every_rank(rig.domain.transport == (cases[n].reason ? TRANSPORT_STAGED : TRANSPORT_NCCL)));
        }
        simulated.nccl = SOUND_NCCL;
        assert_true(on_every_rank(
            world_rank > 0 || (cases[n].reason ? !!strstr(rig.warnings, cases[n].reason) : !*rig.warnings)));
        rig_close(&rig);
        assert_true(on_every_rank(simulated.blocks_held == 0 && simulated.nccl_teams == 0));
    }
    show_a_gpu_for_each_rank(false);
}

/* Fails the last rank's nth call after the start, for growing n, until a whole solve gets through. */
static void check_failures(int *countdown, int step, const char *reason)
{
    if (world_size < 2 || world_size > 3)
        skip();
    show_a_gpu_for_each_rank(true);
    /* Hops that were queued before a failure read halos that never came. Such a call has no result. */
    simulated.admits_unwritten_reads = true;
    qv_status status = QV_MACHINE_FAILED;
    int failures = 0;
    for (int n = 1; status; n += step, failures++) {
        struct client client;
        qv_context_info info = QV_CONTEXT_INFO_INIT;
        assert_int_equal(client_open(&client, "cuda", false), QV_OK);
        qv_context_describe(client.context, &info);
        assert_int_equal(info.transport, QV_TRANSPORT_NCCL);

        *countdown = world_rank == world_size - 1 ? n : 0;
        client.method = QV_CG;
        client.tolerance = 1e-7;
        status = client_solve(&client, 50, 0, 1, 1);
        set_case("failure of call %d", n);
        assert_true(
            on_every_rank((status == QV_OK) == on_every_rank(*countdown > 0 || world_rank < world_size - 1)));
        assert_true(on_every_rank(
            !status || (status == QV_MACHINE_FAILED && strstr(qv_message(client.context), reason))));
        *countdown = 0;
        if (status && failures % 4 == 0) /* without NCCL it cannot go on */
            assert_int_equal(client_solve(&client, 50, 0, 1, 1), QV_MACHINE_FAILED);
        client_close(&client);
        assert_true(on_every_rank(simulated.blocks_held == 0 && simulated.nccl_teams == 0 &&
                                  simulated.open_ranges == 0));
    }
    simulated.admits_unwritten_reads = false;
    assert_below(5, failures);
    show_a_gpu_for_each_rank(false);
}

static void under_nccl_a_failed_launch_ends_every_rank(void **state)
{
    (void)state;
    check_failures(&simulated.launches_to_failure, 83, "CUDA failed");
}

static void a_failed_call_of_nccl_ends_every_rank(void **state)
{
    (void)state;
    check_failures(&simulated.nccl_calls_to_failure, 29, "NCCL failed while queueing");
}

static void a_failure_of_nccls_network_ends_every_rank(void **state)
{
    (void)state;
    check_failures(&simulated.nccl_transfers_to_failure, 47, "NCCL failed while moving data");
}

/* The sender may be waiting in MPI by then. The steps are short, so as to hit the last message before a look.
 */
static void nccl_failing_after_a_send_ends_every_rank(void **state)
{
    (void)state;
    if (world_size != 2)
        skip();
    simulated.nccl_loses_sends = true;
    check_failures(&simulated.nccl_transfers_to_failure, 7, "NCCL failed while moving data");
    simulated.nccl_loses_sends = false;
}

/* Both ranks send before they receive. Returns NCCL's asynchronous error, or -1 if the stream is held up. */
static int swap_with_other_rank(bool is_grouped, size_t bytes_expected)
{
    struct rig rig;
    open_rig(&rig);
    struct nccl *nccl = &rig.domain.nccl;
    char *buffer = pool_take_zeroed(&rig.pool, 64);
    assert_int_equal(nccl_open(nccl, &rig.domain.comm, &rig.domain.device), SUCCESS);
    cudaStream_t stream = device_lend_stream(&rig.domain.device, COMPUTE_STREAM);
    if (is_grouped)
        nccl->library.group_start();
    nccl->library.send(buffer, 16, NCCL_BYTE, !rig.domain.comm.rank, nccl->team, stream);
    nccl->library.recv(buffer + 32, bytes_expected, NCCL_BYTE, !rig.domain.comm.rank, nccl->team, stream);
    if (is_grouped)
        nccl->library.group_end();

    int error = NCCL_SUCCESS;
    bool is_through = false;
    for (int look = 0; look < 200 && !on_every_rank(is_through || error); look++) {
        is_through = cudaStreamQuery(stream) == cudaSuccess;
        nccl->library.comm_get_async_error(nccl->team, &error);
    }
    alarm_raise(&nccl->alarm);
    device_wait(&rig.domain.device, COMPUTE_STREAM);
    status_clear(&rig.status);
    rig_close(&rig);
    return is_through || error ? error : -1;
}

static void the_stand_in_for_nccl_wants_groups_and_matching_sizes(void **state)
{
    (void)state;
    if (world_size != 2)
        skip();
    show_a_gpu_for_each_rank(true);
    assert_int_equal(swap_with_other_rank(true, 16), NCCL_SUCCESS);
    assert_int_equal(swap_with_other_rank(false, 16), -1);
    assert_true(swap_with_other_rank(true, 24) > 0);
    show_a_gpu_for_each_rank(false);

    struct rig rig;
    open_rig(&rig);
    assert_int_equal(nccl_open(&rig.domain.nccl, &rig.domain.comm, &rig.domain.device), MACHINE_FAILED);
    assert_contains(rig.status.message, "invalid usage"); /* both are on one GPU */
    status_clear(&rig.status);
    rig_close(&rig);
}

int run_nccl_tests(void)
{
    const struct CMUnitTest nccl[] = {
        cmocka_unit_test(nccl_is_used_only_where_it_loads_has_the_gpus_and_works),
        cmocka_unit_test(under_nccl_a_failed_launch_ends_every_rank),
        cmocka_unit_test(a_failed_call_of_nccl_ends_every_rank),
        cmocka_unit_test(a_failure_of_nccls_network_ends_every_rank),
        cmocka_unit_test(nccl_failing_after_a_send_ends_every_rank),
        cmocka_unit_test(the_stand_in_for_nccl_wants_groups_and_matching_sizes),
    };
    return cmocka_run_group_tests(nccl, NULL, NULL);
}
