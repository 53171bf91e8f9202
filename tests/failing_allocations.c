/* failing-allocations STRIDE OFFSET JOB.xml [--resume | --verify]: runs the job, with a report, once for
 * every STRIDE-th allocation that our code and libxml2 make on each rank, and fails that one. Every run must
 * end all ranks with status 1 and a message, and leak nothing. Only the spare copy of an HDF5 file may fail
 * without harm; the results must then verify. It is linked with --wrap for the allocator's functions. */
#include "job/run.h"
#include "job/xml/xml_memory.h"

#include <libxml/xmlerror.h>
#include <stdlib.h>

/* NOLINTBEGIN(bugprone-reserved-identifier): the linker's names */
void *__real_calloc(size_t count, size_t size);
void *__real_realloc(void *block, size_t size);
void __real_free(void *block);

enum { SLOTS = 1 << 16 };

/* The blocks that are in use, by open addressing. */
static void *slots[SLOTS];
static char vacated;
static long in_use, allocations, failing = -1;

static void *noted(void *block)
{
    size_t n = (uintptr_t)block / 16 % SLOTS;
    while (block && slots[n] && slots[n] != &vacated)
        n = (n + 1) % SLOTS;
    if (block)
        slots[n] = block;
    in_use += block != NULL;
    return block;
}

/* The C library also hands out blocks that we free. */
static void forget(void *block)
{
    size_t n = (uintptr_t)block / 16 % SLOTS;
    for (int step = 0; block && slots[n] && slots[n] != block && step < SLOTS; step++)
        n = (n + 1) % SLOTS;
    if (block && slots[n] == block) {
        slots[n] = &vacated;
        in_use--;
    }
}

void *__wrap_calloc(size_t count, size_t size)
{
    return allocations++ == failing ? NULL : noted(__real_calloc(count, size));
}

void *__wrap_realloc(void *block, size_t size)
{
    if (allocations++ == failing)
        return NULL;
    forget(block);
    return noted(__real_realloc(block, size));
}

void *__wrap_malloc(size_t size)
{
    return __wrap_realloc(NULL, size);
}

void *__wrap_reallocarray(void *block, size_t count, size_t size)
{
    return __wrap_realloc(block, count * size);
}

void __wrap_free(void *block)
{
    forget(block);
    __real_free(block);
}
/* NOLINTEND(bugprone-reserved-identifier) */

/* Returns whether the allocation was reached on some rank. */
static bool run_once(const struct run_options *options, struct comm *comm, long failure)
{
    struct timers timers = timers_start();
    status_clear(comm->status);
    allocations = 0;
    failing = failure;
    run_job(options, comm, &(struct console){0}, &timers);
    failing = -1;
    const bool is_reached = failure >= 0 && allocations > failure;
    xmlResetLastError();
    xml_memory_start(); /* takes its reserve again */
    return !comm_all(comm, !is_reached);
}

static bool results_verify(struct run_options options, struct comm *comm)
{
    options.overwrite = options.resume = false;
    options.verify = true;
    run_once(&options, comm, -1);
    return comm->status->code == SUCCESS;
}

int main(int argc, char **argv)
{
    struct status status = {0};
    struct comm comm;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &(int){0});
    comm_open(&comm, MPI_COMM_WORLD, &status);
    const char *flag = argc > 4 ? argv[4] : "";
    struct run_options options = {argv[3],
                                  "report.xml",
                                  .context = QV_CONTEXT_OPTIONS_INIT,
                                  .overwrite = !*flag,
                                  .resume = !strcmp(flag, "--resume"),
                                  .verify = !strcmp(flag, "--verify")};
    options.context.threads = 1;
    run_once(&options, &comm, -1);
    const long stride = strtol(argv[1], NULL, 10), held = in_use;
    int failures = 0, harmless = 0, faults = status.code != SUCCESS;
    for (int rank = 0; rank < comm.size && !faults; rank++) {
        for (long n = strtol(argv[2], NULL, 10);
             !faults && run_once(&options, &comm, rank == comm.rank ? n : -1); n += stride) {
            const bool is_named =
                status.code == MACHINE_FAILED && strstr(status.message, "out of host memory");
            const bool is_harmless =
                comm_all(&comm, status.code == SUCCESS) && results_verify(options, &comm);
            faults = !comm_all(&comm, (is_named || is_harmless) && in_use == held);
            harmless += is_harmless;
            failures++;
            if (faults)
                printf("allocation %ld on rank %d: rank %d has status %d, %ld blocks more, and \"%s\"\n", n,
                       rank, comm.rank, status.code, in_use - held, status.message);
        }
        faults |= status.code != SUCCESS;
    }
    if (comm.rank == 0)
        printf("failures: %d\nharmless: %d\nlast message: %s\n", failures, harmless, status.message);
    MPI_Finalize();
    return faults;
}
