#include "lib/device/cpu.h"

#include "lib/device/pool.h"

#include <omp.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#ifdef __x86_64__
#include <xmmintrin.h>
#endif

enum {
    CHUNK_SITES = 256, /* that a thread takes at a time, unless the launch says otherwise */
    POLLS = 64,        /* about so many times, the first thread polls during its own range */
    MAX_HELPED = 3,    /* other threads, whose ranges a thread goes on to */
};

/* A thread's chunks, on a cache line of their own. */
struct range {
    _Alignas(64) atomic_int next;
    int end;
};

struct cpu {
    struct pool pool;
    int chunk_items;
    double *partials; /* [chunk][slot][MAX_SUMS] */
};

/* The tails of a point source pass through the subnormal range, where many CPUs are a hundred
 * times slower. */
static unsigned flush_subnormals(void)
{
#ifdef __x86_64__
    enum { FLUSH_TO_ZERO = 0x8000, SUBNORMALS_ARE_ZERO = 0x40 };
    const unsigned saved = _mm_getcsr();
    _mm_setcsr(saved | FLUSH_TO_ZERO | SUBNORMALS_ARE_ZERO);
    return saved;
#else
    return 0;
#endif
}

/* Also makes this thread's streaming stores visible to the others. */
static void finish_thread(unsigned saved_mode)
{
#ifdef __x86_64__
    _mm_sfence();
    _mm_setcsr(saved_mode);
#else
    (void)saved_mode;
#endif
}

static int chunk_items(const struct cpu *cpu, const struct launch_options *options)
{
    return options->chunk_items ? options->chunk_items : cpu->chunk_items;
}

/* The range is used up once this is not below its end. */
static int take_chunk(struct range *range)
{
    return atomic_fetch_add_explicit(&range->next, 1, memory_order_relaxed);
}

static double *partials_of(const struct cpu *cpu, const struct launch *arguments, int chunk)
{
    return cpu->partials + (size_t)chunk * arguments->columns.count * MAX_SUMS;
}

/* Each thread starts on its own range, whose pages it touched first, and then helps its neighbours with
 * theirs. If OpenMP gave fewer threads than there are ranges, each goes through all of them. */
static void run_chunks(const struct device *device, cpu_entry *entry, const struct launch *arguments,
                       const struct launch_options *options, struct range *ranges)
{
    const struct cpu *cpu = device->state;
    const int self = omp_get_thread_num(), end = arguments->first + arguments->count;
    const int poll_interval = 1 + ranges[0].end / POLLS, items = chunk_items(cpu, options);
    const bool polls = options->poll && self == 0;
    const unsigned saved_mode = flush_subnormals();
    int done = 0;
    for (int turn = 0; turn < device->threads; turn++) {
        struct range *range = &ranges[(self + turn) % device->threads];
        for (int chunk = take_chunk(range); chunk < range->end; chunk = take_chunk(range)) {
            const int begin = arguments->first + chunk * items;
            const int chunk_end = end - begin > items ? begin + items : end;
            entry(arguments, begin, chunk_end, options->sums ? partials_of(cpu, arguments, chunk) : NULL);
            if (polls && done % poll_interval == 0)
                options->poll(options->poll_argument);
            done++;
        }
        if (turn == MAX_HELPED && omp_get_num_threads() == device->threads)
            break;
    }
    finish_thread(saved_mode);
}

/* In the order of the chunks, whichever threads have done them. */
static void add_partials(const double *partials, int chunks, int sums, const struct launch *arguments,
                         struct scalars totals)
{
    const struct columns *columns = &arguments->columns;
    const int first = arguments->set * sums,
              count = totals.count - first < sums ? totals.count - first : sums;
    for (int chunk = 0; chunk < chunks; chunk++)
        for (int slot = 0; slot < columns->count; slot++, partials += MAX_SUMS)
            for (int i = 0; i < count; i++)
                scalars_of(totals, columns->index[slot])[first + i] += partials[i];
}

static void run_set(struct device *device, const struct kernel *kernel, const struct launch *arguments,
                    const struct launch_options *options)
{
    struct cpu *cpu = device->state;
    const int chunks = (arguments->count + chunk_items(cpu, options) - 1) / chunk_items(cpu, options);
    struct range ranges[device->threads];
    for (int thread = 0; thread < device->threads; thread++) {
        atomic_init(&ranges[thread].next, (int)((int64_t)chunks * thread / device->threads));
        ranges[thread].end = (int)((int64_t)chunks * (thread + 1) / device->threads);
    }
#pragma omp parallel num_threads(device->threads) if (chunks > 1)
    run_chunks(device, (cpu_entry *)kernel->entry, arguments, options, ranges);

    if (options->sums)
        add_partials(cpu->partials, chunks, kernel->sums, arguments, *options->sums);
}

static void launch(struct device *device, const struct kernel *kernel, struct launch *arguments,
                   const struct launch_options *options)
{
    const int sets = options->sets ? options->sets : 1;
    for (arguments->set = 0; arguments->set < sets; arguments->set++)
        run_set(device, kernel, arguments, options);
}

static void make_room_for_sums(struct device *device, int items)
{
    struct cpu *cpu = device->state;
    double *partials = pool_take(&cpu->pool, HOST_MEMORY,
                                 (1 + items / cpu->chunk_items) * sizeof(double[MAX_COLUMNS][MAX_SUMS]));
    if (!device->status->code)
        cpu->partials = partials;
}

static void clear(struct device *device, void *start, size_t bytes)
{
    (void)device;
    memset(start, 0, bytes);
}

static void copy(struct device *device, enum stream stream, enum copy_direction direction, void *to,
                 const void *from, size_t bytes)
{
    (void)device, (void)stream, (void)direction;
    memcpy(to, from, bytes);
}

static void transfer(struct device *device, enum copy_direction direction, void *to, const void *from,
                     size_t bytes)
{
    copy(device, COMPUTE_STREAM, direction, to, from, bytes);
}

static void clock_stall(struct device *device, bool begins)
{
    device->stalled_seconds += begins ? -wall_seconds() : wall_seconds();
}

static void close_cpu(struct device *device)
{
    struct cpu *cpu = device->state;
    pool_release(&cpu->pool);
    free(cpu);
}

int cpu_open(struct device *device, int max_items)
{
    static const struct device_ops ops = {.clear = clear,
                                          .copy = copy,
                                          .transfer = transfer,
                                          .launch = launch,
                                          .make_room_for_sums = make_room_for_sums,
                                          .clock_stall = clock_stall,
                                          .close = close_cpu};
    struct cpu *cpu = allocate_handle(device->status, sizeof *cpu);
    if (!cpu)
        return device->status->code;
    device->state = cpu;
    device->ops = &ops;
    snprintf(device->name, sizeof device->name, "%s", target_name(device->target));
    cpu->pool.device = device;
    cpu->chunk_items = CHUNK_SITES / target_lanes(device->target);
    device_allow_sums_over(device, max_items);
    return device->status->code;
}
