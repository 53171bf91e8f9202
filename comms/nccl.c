#include "comms/nccl.h"

/* NCCL waits for every graph that holds a call of it to be destroyed, so those go first. */
static void shut_down(struct nccl *nccl, int (*end)(void *team))
{
    device_forget_runs(nccl->device);
    end(nccl->team);
    nccl->team = NULL;
}

/* The alarm goes out first, so that the others know the cause before they miss this rank. */
static void give_up(struct nccl *nccl)
{
    nccl->is_culprit = true;
    alarm_raise(&nccl->alarm);
    shut_down(nccl, nccl->library.comm_abort);
}

static void note_result(struct nccl *nccl, int result, const char *doing)
{
    if (result == NCCL_SUCCESS)
        return;
    status_fail(nccl->device->status, MACHINE_FAILED, "NCCL failed while %s: %s", doing,
                nccl->library.get_error_string(result));
}

/* The device's watch. */
static void look_for_trouble(void *self)
{
    struct nccl *nccl = self;
    if (!nccl->team)
        return;
    if (alarm_has_rung(&nccl->alarm)) {
        shut_down(nccl, nccl->library.comm_abort);
        return;
    }
    int result = NCCL_SUCCESS;
    if (!nccl->device->is_broken)
        nccl->library.comm_get_async_error(nccl->team, &result);
    note_result(nccl, result, "moving data");
    if (nccl->device->is_broken || nccl->has_failed_call || result != NCCL_SUCCESS)
        give_up(nccl);
}

static int join_team(struct nccl *nccl, struct comm *comm)
{
    const char *absence = nccl_load(&nccl->library);
    struct nccl_id id = {{0}};
    if (absence)
        status_fail(comm->status, MACHINE_FAILED, "NCCL cannot be loaded: %s", absence);
    else if (comm->rank == 0)
        note_result(nccl, nccl->library.get_unique_id(&id), "starting");
    if (comm_agree(comm))
        return comm->status->code;

    comm_broadcast(comm, &id, sizeof id);
    device_lend_stream(nccl->device, COMPUTE_STREAM); /* NCCL takes the GPU that is current */
    note_result(nccl, nccl->library.comm_init_rank(&nccl->team, comm->size, id, comm->rank), "starting");
    if (comm_agree(comm) && nccl->team)
        shut_down(nccl, nccl->library.comm_abort);
    return comm->status->code;
}

int nccl_open(struct nccl *nccl, struct comm *comm, struct device *device)
{
    *nccl = (struct nccl){.device = device};
    if (join_team(nccl, comm)) {
        *nccl = (struct nccl){0};
        return comm->status->code;
    }
    alarm_open(&nccl->alarm, comm);
    device->watch = (struct device_watch){.poll = look_for_trouble, .self = nccl};
    return SUCCESS;
}

void nccl_close(struct nccl *nccl)
{
    if (!nccl->device)
        return;
    device_wait(nccl->device, HALO_STREAM);
    device_wait(nccl->device, COMPUTE_STREAM);
    look_for_trouble(nccl);
    if (nccl->team)
        shut_down(nccl, nccl->library.comm_destroy);
    alarm_close(&nccl->alarm);
    nccl->device->watch = (struct device_watch){0};
    *nccl = (struct nccl){0};
}

/* NULL if nothing is to be queued. */
static void *stream_for_messages(struct nccl *nccl, enum stream stream)
{
    void *lent = nccl->device->is_replaying ? NULL : device_lend_stream(nccl->device, stream);
    if (nccl->is_culprit)
        status_fail(nccl->device->status, MACHINE_FAILED, "NCCL has been shut down after an earlier failure");
    return nccl->team && !nccl->has_failed_call ? lent : NULL;
}

/* The device calls the watch as soon as no graph is being made. */
static void check_call(struct nccl *nccl, int result, const char *doing)
{
    note_result(nccl, result, doing);
    if (result == NCCL_SUCCESS)
        return;
    nccl->has_failed_call = true;
    device_poll_watch(nccl->device);
}

/* Outside a group, each send would hold up the stream until it had been received. */
void nccl_exchange(struct nccl *nccl, const struct nccl_swap *swaps, int count)
{
    const struct nccl_library *library = &nccl->library;
    void *stream = stream_for_messages(nccl, HALO_STREAM);
    if (!stream)
        return;
    int result = library->group_start();
    for (const struct nccl_swap *swap = swaps; swap < swaps + count; swap++) {
        if (result == NCCL_SUCCESS)
            result = library->send(swap->sent, swap->bytes, NCCL_BYTE, swap->destination, nccl->team, stream);
        if (result == NCCL_SUCCESS)
            result = library->recv(swap->received, swap->bytes, NCCL_BYTE, swap->source, nccl->team, stream);
    }
    const int at_end = library->group_end();
    check_call(nccl, result == NCCL_SUCCESS ? at_end : result, "queueing halos");
}

void nccl_gather(struct nccl *nccl, double *all, const double *own, int count)
{
    void *stream = stream_for_messages(nccl, COMPUTE_STREAM);
    if (stream)
        check_call(nccl, nccl->library.all_gather(own, all, count, NCCL_DOUBLE, nccl->team, stream),
                   "queueing a sum");
}
