#include "tests/simulated/accesses.h"

#include "tests/simulated/control.h"
#include "tests/simulated/fibers.h"
#include "tests/simulated/memory.h"
#include "tests/simulated/sectors.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { WORD_BYTES = 4 };

struct word {
    struct word_history history;
    unsigned era; /* the launch that the history belongs to; in shared memory, the block */
    bool is_written;
};

/* The linker's names for the program's start, the end of its constants and initialised data, and its end.
 * Shared variables are static ones, so they lie between the last two. */
extern char __ehdr_start[], edata[], end[]; /* NOLINT(bugprone-reserved-identifier) */
static struct allocation statics;

static const struct simulated_launch *launch; /* NULL unless a traced kernel runs */
static unsigned launch_era, block_era;
static struct thread_order orders[MAX_THREADS_IN_BLOCK];
static int running;

static int block_threads(void)
{
    return (int)(launch->shape.x * launch->shape.y);
}

void trace_begin_launch(const struct simulated_launch *given)
{
    launch = given;
    launch_era++;
    statics.start = edata - (uintptr_t)edata % WORD_BYTES;
    statics.bytes = end - statics.start;
    races_begin_launch();
}

void trace_end_launch(void)
{
    launch = NULL;
}

void trace_begin_block(void)
{
    block_era++;
    sectors_begin_block();
    const int64_t block = (int64_t)simulated_place.block.y * launch->grid.x + simulated_place.block.x;
    for (int thread = 0; thread < block_threads(); thread++)
        orders[thread] = races_begin_thread(block * MAX_THREADS_IN_BLOCK + thread);
}

void trace_run_thread(int thread)
{
    running = thread;
}

void trace_order_lanes(int first_thread, unsigned lanes)
{
    struct thread_order *meeting[WARP];
    int count = 0;
    for (int lane = 0; lane < WARP; lane++)
        if (lanes >> lane & 1)
            meeting[count++] = &orders[first_thread + lane];
    races_meet(meeting, count);
}

void trace_order_block(void)
{
    static struct thread_order *meeting[MAX_THREADS_IN_BLOCK];
    for (int thread = 0; thread < block_threads(); thread++)
        meeting[thread] = &orders[thread];
    races_meet(meeting, block_threads());
}

void trace_fence(void)
{
    if (launch)
        races_fence(&orders[running]);
}

/* ---- One access ---- */

static bool lies_within(const void *address, const void *start, size_t bytes)
{
    return (uintptr_t)address - (uintptr_t)start < bytes;
}

static bool is_constant(const void *address)
{
    return lies_within(address, launch->arguments, launch->kernel->argument_bytes) ||
           lies_within(address, &simulated_place, sizeof simulated_place) ||
           lies_within(address, __ehdr_start, edata - __ehdr_start);
}

static struct word *word_of(struct allocation *allocation, size_t offset)
{
    if (!allocation->words &&
        !(allocation->words = calloc(allocation->bytes / WORD_BYTES + 1, sizeof(struct word))))
        abort();
    return &allocation->words[offset / WORD_BYTES];
}

/* MPI and untraced code write without telling, but they remove the poison. */
static bool is_unwritten(struct allocation *allocation, size_t offset)
{
    uint32_t value;
    memcpy(&value, allocation->start + offset - offset % WORD_BYTES, sizeof value);
    return (value == POISON || allocation == &statics) && !word_of(allocation, offset)->is_written;
}

static void check_word(struct allocation *allocation, size_t offset, enum access access)
{
    struct word *word = word_of(allocation, offset);
    const bool is_shared = allocation == &statics;
    const unsigned era = is_shared ? block_era : launch_era;
    if (word->era != era)
        *word = (struct word){.era = era, .is_written = word->is_written && !is_shared};

    const int64_t rival = races_access(&orders[running], &word->history, access);
    if (rival >= 0)
        end_with_fault("a race with thread %d of block %d, in %s memory", (int)(rival % MAX_THREADS_IN_BLOCK),
                       (int)(rival / MAX_THREADS_IN_BLOCK), is_shared ? "shared" : "global");
    if (access != WRITE && is_unwritten(allocation, offset) && !simulated.admits_unwritten_reads)
        end_with_fault("a read of %s memory that was never written", is_shared ? "shared" : "global");
    word->is_written |= access != READ;
}

static void check_access(const char *address, size_t bytes, enum access access, const void *instruction)
{
    if (!launch || is_on_running_fiber(address) || (access == READ && is_constant(address)))
        return;
    struct allocation *allocation =
        lies_within(address, statics.start, statics.bytes) ? &statics : allocation_at(address, bytes);
    if (!allocation)
        end_with_fault("a stray %s of %zu bytes", access == READ ? "read" : "write", bytes);
    if ((uintptr_t)address % bytes)
        end_with_fault("a misaligned %s of %zu bytes", access == READ ? "read" : "write", bytes);
    const size_t offset = address - allocation->start;
    for (size_t at = 0; at < bytes; at += WORD_BYTES)
        check_word(allocation, offset + at, access);
    /* A GPU aligns an allocation to whole sectors. */
    if (allocation != &statics)
        sectors_count(launch->kernel, instruction, running, ((uintptr_t)allocation->start & -256) + offset,
                      bytes);
}

/* A GPU moves a struct in pieces as wide as its alignment, which is at most 8 for all but the vector types.
 */
static void check_struct(const char *address, size_t bytes, enum access access, const void *instruction)
{
    if (!launch || is_on_running_fiber(address) || (access == READ && is_constant(address)))
        return;
    const size_t piece = (size_t)1 << __builtin_ctzll((uintptr_t)address | bytes | 8);
    for (size_t at = 0; at < bytes; at += piece)
        check_access(address + at, piece, access, instruction);
}

#define CALLER __builtin_return_address(0)

void trace_atomic(const void *address, size_t bytes, enum access access)
{
    check_access(address, bytes, access, CALLER);
}

void trace_vector_copy(void *to, const void *from, size_t bytes)
{
    check_access(from, bytes, READ, CALLER);
    check_access(to, bytes, WRITE, (char *)CALLER + 1);
    memcpy(to, from, bytes);
}

void trace_transfer(const void *to, const void *from, size_t bytes)
{
    struct allocation *source = allocation_at(from, bytes), *target = allocation_at(to, bytes);
    for (size_t at = 0; source && at < bytes; at += WORD_BYTES)
        if (is_unwritten(source, (const char *)from - source->start + at))
            snprintf(simulated.fault, sizeof simulated.fault, "a copy of memory that was never written");
    for (size_t at = 0; target && at < bytes; at += WORD_BYTES)
        word_of(target, (const char *)to - target->start + at)->is_written = true;
}

/* ---- What gcc and clang call ---- */

/* NOLINTBEGIN(bugprone-reserved-identifier) */
#define ON_ACCESS(name, check, bytes)         \
    void __tsan_read##name(void *address)     \
    {                                         \
        check(address, bytes, READ, CALLER);  \
    }                                         \
    void __tsan_write##name(void *address)    \
    {                                         \
        check(address, bytes, WRITE, CALLER); \
    }

ON_ACCESS(1, check_access, 1)
ON_ACCESS(2, check_access, 2)
ON_ACCESS(4, check_access, 4)
ON_ACCESS(8, check_access, 8)
ON_ACCESS(16, check_struct, 16)

void __tsan_read_range(void *address, size_t bytes)
{
    check_struct(address, bytes, READ, CALLER);
}

void __tsan_write_range(void *address, size_t bytes)
{
    check_struct(address, bytes, WRITE, CALLER);
}

#define ON_UNALIGNED_ACCESS(bytes)                    \
    void __tsan_unaligned_read##bytes(void *address)  \
    {                                                 \
        check_struct(address, bytes, READ, CALLER);   \
    }                                                 \
    void __tsan_unaligned_write##bytes(void *address) \
    {                                                 \
        check_struct(address, bytes, WRITE, CALLER);  \
    }

ON_UNALIGNED_ACCESS(2)
ON_UNALIGNED_ACCESS(4)
ON_UNALIGNED_ACCESS(8)
ON_UNALIGNED_ACCESS(16)

void *__tsan_memmove(void *to, const void *from, size_t bytes)
{
    check_struct(from, bytes, READ, CALLER);
    check_struct(to, bytes, WRITE, (char *)CALLER + 1);
    return memmove(to, from, bytes);
}

void *__tsan_memcpy(void *to, const void *from, size_t bytes) __attribute__((alias("__tsan_memmove")));

void *__tsan_memset(void *to, int value, size_t bytes)
{
    check_struct(to, bytes, WRITE, CALLER);
    return memset(to, value, bytes);
}

void __tsan_init(void) {}
void __tsan_func_exit(void) {}

void __tsan_func_entry(void *caller)
{
    (void)caller;
}
/* NOLINTEND(bugprone-reserved-identifier) */
