#include "comms/nccl.h"

#include <stdlib.h>
#include <time.h>

/* What closing waits for an abort. One that takes longer is left to itself. */
enum { ABORT_SECONDS = 10 };

struct abort_order {
    int (*abort)(void *team);
    void *team;
};

static void *carry_out(void *argument)
{
    const struct abort_order order = *(struct abort_order *)argument;
    free(argument);
    order.abort(order.team);
    return NULL;
}

/* An abort ends NCCL's kernels at once, but returns only when the peers have aborted too, and on a broken GPU
 * maybe never. So it gets a thread of its own. It also waits for every graph that holds a call of NCCL to be
 * destroyed, so those go first. */
static void shut_down(struct nccl *nccl)
{
    struct abort_order *order = malloc(sizeof *order);
    device_forget_runs(nccl->device);
    if (order) {
        *order = (struct abort_order){.abort = nccl->library.comm_abort, .team = nccl->team};
        nccl->is_aborting = pthread_create(&nccl->aborter, NULL, carry_out, order) == 0;
    }
    if (!nccl->is_aborting) {
        free(order);
        nccl->library.comm_abort(nccl->team);
    }
    nccl->team = NULL;
}

static void await_abort(struct nccl *nccl)
{
    const struct timespec deadline = {.tv_sec = time(NULL) + ABORT_SECONDS};
    if (nccl->is_aborting && pthread_timedjoin_np(nccl->aborter, NULL, &deadline) != 0)
        pthread_detach(nccl->aborter);
}

/* The alarm goes out first, so that the others know the cause before they miss this rank. */
static void give_up(struct nccl *nccl)
{
    nccl->is_culprit = true;
    alarm_raise(&nccl->alarm);
    shut_down(nccl);
}

static void note_result(struct nccl *nccl, int result, const char *doing)
{
    if (result == NCCL_SUCCESS)
        return;
    status_fail(nccl->device->status, MACHINE_FAILED, "NCCL failed while %s: %s", doing,
                nccl->library.get_error_string(result));
}

/* The watch. */
static void look_for_trouble(void *self)
{
    struct nccl *nccl = self;
    if (!nccl->team)
        return;
    if (alarm_has_rung(&nccl->alarm)) {
        shut_down(nccl);
        return;
    }
    if (!nccl->device->is_broken)
        nccl->library.comm_get_async_error(nccl->team, &nccl->late_error);
    if (nccl->device->is_broken || nccl->has_failed_call || nccl->late_error != NCCL_SUCCESS)
        give_up(nccl);
}

static enum trouble news_of_trouble(void *self)
{
    struct nccl *nccl = self;
    if (nccl->team || nccl->is_told)
        return NO_TROUBLE;
    note_result(nccl, nccl->late_error, "moving data");
    return nccl->is_culprit ? OWN_TROUBLE : HEARD_OF_TROUBLE;
}

/* An alarm that has yet to be heard belongs to the same failure. */
static void forget_trouble(void *self)
{
    struct nccl *nccl = self;
    if (nccl->team && alarm_has_rung(&nccl->alarm))
        shut_down(nccl);
    nccl->is_told = !nccl->team;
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
        shut_down(nccl);
    return comm->status->code;
}

int nccl_open(struct nccl *nccl, struct comm *comm, struct device *device)
{
    *nccl = (struct nccl){.comm = comm, .device = device};
    if (join_team(nccl, comm)) {
        await_abort(nccl);
        *nccl = (struct nccl){0};
        return comm->status->code;
    }
    alarm_open(&nccl->alarm, comm);
    device->watch = (struct device_watch){.poll = look_for_trouble, .self = nccl};
    comm->watch = (struct comm_watch){
        .poll = look_for_trouble, .news = news_of_trouble, .forget = forget_trouble, .self = nccl};
    return SUCCESS;
}

void nccl_close(struct nccl *nccl)
{
    if (!nccl->device)
        return;
    device_wait(nccl->device, HALO_STREAM);
    device_wait(nccl->device, COMPUTE_STREAM);
    look_for_trouble(nccl);
    device_forget_runs(nccl->device);
    if (nccl->team)
        nccl->library.comm_destroy(nccl->team);
    await_abort(nccl);
    alarm_close(&nccl->alarm);
    nccl->comm->watch = (struct comm_watch){0};
    nccl->device->watch = (struct device_watch){0};
    *nccl = (struct nccl){0};
}

/* NULL if nothing is to be queued. */
static void *stream_for_messages(struct nccl *nccl, enum stream stream)
{
    void *lent = nccl->device->is_replaying ? NULL : device_lend_stream(nccl->device, stream);
    if (nccl->is_told)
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

void nccl_add_words(struct nccl *nccl, void *total, const void *own, size_t count)
{
    void *stream = stream_for_messages(nccl, COMPUTE_STREAM);
    if (stream)
        check_call(nccl, nccl->library.all_reduce(own, total, count, NCCL_WORD, NCCL_SUM, nccl->team, stream),
                   "queueing a sum");
}
