/* A stand-in for the library that lib/device/nccl_library.c loads, over MPI. It holds its callers to NCCL's
 * rules:
 *
 * - Each rank has a GPU of its own, and all buffers are on that.
 * - A call or a group holds up its stream until the peers have made theirs. Only within a group do messages
 * move together.
 * - The messages between two ranks meet in order, and must agree in size and in whether they are part of a
 * graph.
 * - A communicator does one operation at a time, so its streams must be ordered.
 * - A failure of the network shows only in ncclCommGetAsyncError, and holds up the receiver's stream until
 * ncclCommAbort.
 * - An abort waits for the peers', so the thread that talks to them must not be the one to make it.
 * - Only sums of integers have one result.
 * - A communicator cannot end while a graph holds a call of it. */
#include "lib/device/nccl_library.h"
#include "tests/simulated/control.h"
#include "tests/simulated/graphs.h"
#include "tests/simulated/memory.h"

#include <dlfcn.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { SYSTEM_ERROR = 2, INVALID_ARGUMENT = 4, INVALID_USAGE = 5 };
enum { MAX_RANKS = 16, MAX_MESSAGES = 2 * MAX_RANKS, LARGE_MESSAGE = 4096, LATE = 1000 };

/* Queued work may outlive its end, so it is never freed. */
struct team {
    MPI_Comm mpi;
    int rank, ranks, gpu;
    int error;          /* asynchronous */
    int polls_to_error; /* if positive */
    _Atomic bool has_ended;
    int graphs_holding;
    bool is_moving; /* an operation has begun and not finished */
};

struct message {
    char *buffer;
    size_t bytes;
    int peer;
    bool is_sent;
    /* Once it has begun. MPI works on a copy, which begins with the label, and can outlive the buffer. */
    char *copy;
    MPI_Request request;
};

/* What both ends of a message must agree on. */
struct label {
    size_t bytes;
    bool is_collective, is_captured;
    size_t first, end; /* the bytes that follow the label; the others are zero */
};

/* A call, or a group of them. */
struct transfer {
    struct team *team;
    cudaStream_t stream;
    bool is_collective, is_captured, has_begun;
    int count;
    struct message messages[MAX_MESSAGES];
};

static int group_depth, group_error;
static struct transfer group;

/* ---- In the stream ---- */

static struct label label_of(const struct transfer *transfer, const struct message *message)
{
    return (struct label){.bytes = message->bytes,
                          .is_collective = transfer->is_collective,
                          .is_captured = transfer->is_captured};
}

static void post_send(const struct transfer *transfer, struct message *message)
{
    struct label label = label_of(transfer, message);
    label.end = message->bytes;
    while (transfer->is_collective && label.first < label.end && !message->buffer[label.first])
        label.first++;
    while (transfer->is_collective && label.first < label.end && !message->buffer[label.end - 1])
        label.end--;
    memcpy(message->copy, &label, sizeof label);
    memcpy(message->copy + sizeof label, message->buffer + label.first, label.end - label.first);
    PMPI_Issend(message->copy, (int)(sizeof label + label.end - label.first), MPI_BYTE, message->peer, 0,
                transfer->team->mpi, &message->request);
}

static void begin(struct transfer *transfer)
{
    struct team *team = transfer->team;
    transfer->has_begun = team->is_moving = true;
    if (simulated.nccl_transfers_to_failure > 0 && --simulated.nccl_transfers_to_failure == 0) {
        team->polls_to_error = LATE;
        team->error = simulated.nccl_loses_sends ? NCCL_SUCCESS : SYSTEM_ERROR;
    }
    for (int n = 0; n < transfer->count && !team->error; n++) {
        struct message *message = &transfer->messages[n];
        const int size = (int)(sizeof(struct label) + message->bytes);
        if (message->is_sent && team->polls_to_error > 0 && message->peer != team->rank)
            continue;
        if (!(message->copy = calloc(1, size)))
            abort();
        if (message->is_sent) {
            post_send(transfer, message);
        } else {
            memset(message->buffer, 0, message->bytes);
            PMPI_Irecv(message->copy, size, MPI_BYTE, message->peer, 0, team->mpi, &message->request);
        }
    }
}

/* The parts of a sum are added to zeros, as little-endian words. */
static void deliver(const struct transfer *transfer, const struct message *message)
{
    const struct label wanted = label_of(transfer, message);
    struct label found;
    memcpy(&found, message->copy, sizeof found);
    if (found.bytes != wanted.bytes || found.is_collective != wanted.is_collective ||
        found.is_captured != wanted.is_captured) {
        transfer->team->error = INVALID_USAGE;
        return;
    }
    const char *from = message->copy + sizeof found;
    if (!transfer->is_collective)
        memcpy(message->buffer, from, message->bytes);
    for (size_t at = found.first; transfer->is_collective && at < found.end; at++)
        ((uint64_t *)message->buffer)[at / 8] += (uint64_t)(unsigned char)*from++ << at % 8 * 8;
    if (simulated.nccl == FAULTY_NCCL && message->bytes > LARGE_MESSAGE)
        message->buffer[LARGE_MESSAGE] ^= 1;
}

static bool make_progress(void *arguments)
{
    struct transfer *transfer = arguments;
    struct team *team = transfer->team;
    if (team->has_ended)
        return true;
    if (!transfer->has_begun &&
        team->is_moving) /* it would have to wait, and the order is not one that is sure */
        team->error = INVALID_USAGE;
    if (!transfer->has_begun && !team->error)
        begin(transfer);

    bool is_through = true;
    for (int n = 0; n < transfer->count && !team->error; n++) {
        struct message *message = &transfer->messages[n];
        int is_done = true;
        if (message->copy && PMPI_Test(&message->request, &is_done, MPI_STATUS_IGNORE) != MPI_SUCCESS)
            team->error = INVALID_USAGE; /* it was longer than its receive */
        is_through &= is_done;
        if (!is_done || !message->copy)
            continue;
        if (!message->is_sent)
            deliver(transfer, message);
        free(message->copy);
        message->copy = NULL;
    }
    team->is_moving = !is_through;
    return is_through && !team->error;
}

/* ---- Calls ---- */

static int group_start(void)
{
    if (group_depth++ == 0) {
        group = (struct transfer){0};
        group_error = NCCL_SUCCESS;
    }
    return NCCL_SUCCESS;
}

/* What a rank sends to itself it must receive in the same group. */
static bool has_lone_message_to_self(void)
{
    int balance = 0;
    for (int n = 0; n < group.count; n++)
        if (group.messages[n].peer == group.team->rank)
            balance += group.messages[n].is_sent ? 1 : -1;
    return balance != 0;
}

static int group_end(void)
{
    if (group_depth == 0)
        return INVALID_USAGE;
    if (--group_depth > 0 || group_error || !group.count)
        return group_error;
    if (has_lone_message_to_self() || (group.stream->graph && simulated.nccl == NCCL_WITHOUT_GRAPHS))
        return INVALID_USAGE;
    if (simulated.nccl_calls_to_failure > 0 && --simulated.nccl_calls_to_failure == 0)
        return SYSTEM_ERROR;
    group.is_captured = group.stream->graph != NULL;
    enqueue(group.stream,
            &(struct operation){
                .kind = MESSAGES, .progress = make_progress, .holders = &group.team->graphs_holding},
            &group, sizeof group);
    return NCCL_SUCCESS;
}

static size_t bytes_of(size_t count, int type)
{
    return type == NCCL_WORD ? count * sizeof(uint64_t) : type == NCCL_BYTE ? count : 0;
}

/* Within a group. */
static void add_message(struct message message, struct team *team, cudaStream_t stream)
{
    const bool joins_others = !group.count || (group.team == team && group.stream == stream);
    if (!team || team->has_ended || !message.bytes || message.peer < 0 || message.peer >= team->ranks ||
        !simulated_is_device_memory(message.buffer, message.bytes))
        group_error = INVALID_ARGUMENT;
    else if (team->gpu != simulated.current_gpu || !joins_others || group.count == MAX_MESSAGES)
        group_error = INVALID_USAGE;
    if (group_error)
        return;
    group.team = team;
    group.stream = stream;
    group.messages[group.count++] = message;
}

static int send(const void *from, size_t count, int type, int peer, void *team, void *stream)
{
    group_start();
    add_message(
        (struct message){
            .buffer = (char *)from, .bytes = bytes_of(count, type), .peer = peer, .is_sent = true},
        team, stream);
    return group_end();
}

static int receive(void *to, size_t count, int type, int peer, void *team, void *stream)
{
    group_start();
    add_message((struct message){.buffer = to, .bytes = bytes_of(count, type), .peer = peer}, team, stream);
    return group_end();
}

static int all_reduce(const void *from, void *to, size_t count, int type, int operation, void *team,
                      void *stream)
{
    if (type != NCCL_WORD || operation != NCCL_SUM || from == to)
        return INVALID_ARGUMENT;
    group_start();
    group.is_collective = true;
    for (int peer = 0; team && peer < ((struct team *)team)->ranks; peer++) {
        send(from, count, type, peer, team, stream);
        receive(to, count, type, peer, team, stream);
    }
    return group_end();
}

/* ---- Communicators ---- */

/* The others write to the rank that has made the id, in MPI_COMM_WORLD and with a tag that is new. */
struct rendezvous {
    int root, tag;
};

struct member {
    int rank, world_rank, gpu;
    char host[64];
};

static int get_unique_id(struct nccl_id *id)
{
    static int made;
    struct rendezvous rendezvous = {.tag = 20000 + made++ % 10000};
    PMPI_Comm_rank(MPI_COMM_WORLD, &rendezvous.root);
    memcpy(id->bytes, &rendezvous, sizeof rendezvous);
    return NCCL_SUCCESS;
}

static void meet(struct member *members, int ranks, struct member own, struct rendezvous at)
{
    if (own.world_rank != at.root) {
        PMPI_Send(&own, sizeof own, MPI_BYTE, at.root, at.tag, MPI_COMM_WORLD);
        PMPI_Recv(members, ranks * (int)sizeof own, MPI_BYTE, at.root, at.tag, MPI_COMM_WORLD,
                  MPI_STATUS_IGNORE);
        return;
    }
    members[own.rank] = own;
    for (int n = 1; n < ranks; n++) {
        struct member other;
        PMPI_Recv(&other, sizeof other, MPI_BYTE, MPI_ANY_SOURCE, at.tag, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        members[other.rank] = other;
    }
    for (int rank = 0; rank < ranks; rank++)
        if (rank != own.rank)
            PMPI_Send(members, ranks * (int)sizeof own, MPI_BYTE, members[rank].world_rank, at.tag,
                      MPI_COMM_WORLD);
}

static bool has_shared_gpu(const struct member *members, int ranks)
{
    for (int a = 0; a < ranks; a++)
        for (int b = 0; b < a; b++)
            if (members[a].gpu == members[b].gpu && !strcmp(members[a].host, members[b].host))
                return true;
    return false;
}

static MPI_Comm communicator_of(const struct member *members, int ranks, int tag)
{
    int world_ranks[MAX_RANKS];
    for (int rank = 0; rank < ranks; rank++)
        world_ranks[rank] = members[rank].world_rank;
    MPI_Group world, chosen;
    MPI_Comm mpi;
    PMPI_Comm_group(MPI_COMM_WORLD, &world);
    PMPI_Group_incl(world, ranks, world_ranks, &chosen);
    PMPI_Comm_create_group(MPI_COMM_WORLD, chosen, tag, &mpi);
    PMPI_Comm_set_errhandler(mpi, MPI_ERRORS_RETURN);
    PMPI_Group_free(&chosen);
    PMPI_Group_free(&world);
    return mpi;
}

static int comm_init_rank(void **made, int ranks, struct nccl_id id, int rank)
{
    if (ranks > MAX_RANKS || rank < 0 || rank >= ranks)
        return INVALID_ARGUMENT;
    struct rendezvous rendezvous;
    memcpy(&rendezvous, id.bytes, sizeof rendezvous);
    struct member members[MAX_RANKS], own = {.rank = rank, .gpu = simulated.current_gpu};
    PMPI_Comm_rank(MPI_COMM_WORLD, &own.world_rank);
    gethostname(own.host, sizeof own.host - 1);
    meet(members, ranks, own, rendezvous);
    if (has_shared_gpu(members, ranks))
        return INVALID_USAGE;

    struct team *team = malloc(sizeof *team);
    if (!team)
        abort();
    *team = (struct team){
        .mpi = communicator_of(members, ranks, rendezvous.tag), .rank = rank, .ranks = ranks, .gpu = own.gpu};
    *made = team;
    __atomic_fetch_add(&simulated.nccl_teams, 1, __ATOMIC_SEQ_CST);
    return NCCL_SUCCESS;
}

static void end(struct team *team)
{
    if (team->graphs_holding) {
        fputs("NCCL would hang: a graph still holds a call of the communicator that is to end\n", stderr);
        abort();
    }
    team->has_ended = true;
    __atomic_fetch_sub(&simulated.nccl_teams, 1, __ATOMIC_SEQ_CST);
}

/* MPI's communicator stays, as messages may be on their way. */
static int comm_abort(void *team)
{
    if (gettid() == getpid()) {
        fputs("NCCL would hang: the main thread waits in an abort, while its peers may wait for it in MPI\n",
              stderr);
        abort();
    }
    end(team);
    return NCCL_SUCCESS;
}

static int comm_destroy(void *ended)
{
    struct team *team = ended;
    if (!team->is_moving && !team->error && !team->polls_to_error)
        PMPI_Comm_free(&team->mpi);
    end(team);
    return NCCL_SUCCESS;
}

static int comm_get_async_error(void *asked, int *result)
{
    struct team *team = asked;
    if (team->polls_to_error > 0 && --team->polls_to_error == 0)
        team->error = SYSTEM_ERROR;
    *result = team->error;
    return NCCL_SUCCESS;
}

static int get_version(int *version)
{
    *version = simulated.nccl == OLD_NCCL ? 2708 : 22707;
    return NCCL_SUCCESS;
}

static const char *get_error_string(int result)
{
    return result == SYSTEM_ERROR ? "unhandled system error" : "invalid usage";
}

/* ---- The loader. The build gives these three other names. ---- */

void *dlopen(const char *file, int mode)
{
    (void)mode;
    return simulated.nccl != NO_NCCL && !strcmp(file, "libnccl.so.2") ? &group : NULL;
}

char *dlerror(void)
{
    return "libnccl.so.2: cannot open shared object file";
}

void *dlsym(void *restrict handle, const char *restrict name)
{
    static const struct {
        const char *name;
        void *function;
    } functions[] = {{"ncclGetVersion", get_version},
                     {"ncclGetErrorString", get_error_string},
                     {"ncclGetUniqueId", get_unique_id},
                     {"ncclCommInitRank", comm_init_rank},
                     {"ncclCommDestroy", comm_destroy},
                     {"ncclCommAbort", comm_abort},
                     {"ncclCommGetAsyncError", comm_get_async_error},
                     {"ncclGroupStart", group_start},
                     {"ncclGroupEnd", group_end},
                     {"ncclSend", send},
                     {"ncclRecv", receive},
                     {"ncclAllReduce", all_reduce}};
    for (int n = 0; n < COUNT_OF(functions) && handle == &group; n++)
        if (!strcmp(name, functions[n].name))
            return functions[n].function;
    return NULL;
}
