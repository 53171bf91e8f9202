#include "apps/bench/measure.h"

#include "lib/fields/algebra.h"

#include <stdlib.h>

enum { ROUNDS = 9 };

#ifndef STREAM_BYTES /* the simulated device takes less */
#define STREAM_BYTES (256 << 20)
#endif

/* The seconds of one call, on the slowest rank. */
static double time_calls(struct domain *domain, int calls, void (*work)(void *), void *argument)
{
    double seconds = -wall_seconds();
    for (int n = 0; n < calls; n++)
        work(argument);
    device_wait(&domain->device, COMPUTE_STREAM);
    seconds = (seconds + wall_seconds()) / calls;
    comm_max(&domain->comm, &seconds, 1);
    return seconds;
}

static int by_size(const void *a, const void *b)
{
    const double first = *(const double *)a, second = *(const double *)b;
    if (first == second)
        return 0;
    return first < second ? -1 : 1;
}

struct rate measure_rate(qv_context *context, double seconds, void (*work)(void *), void *argument)
{
    struct domain *domain = &context->core.domain;
    const double flops_before = domain->device.done.flops, bytes_before = domain->device.done.bytes;
    struct rate rate = {.seconds = time_calls(domain, 1, work, argument)};
    rate.flops = domain->device.done.flops - flops_before;
    rate.bytes = domain->device.done.bytes - bytes_before;
    if (agreed(context))
        return rate;

    /* The warm-up doubles its calls until they take a sixth of the time, and so a third in all. */
    for (int calls = 1; calls * rate.seconds < seconds / 6; calls *= 2)
        rate.seconds = time_calls(domain, 2 * calls, work, argument);

    const int calls_per_round = 1 + (int)(seconds * 2 / 3 / ROUNDS / rate.seconds);
    double rounds[ROUNDS];
    for (int n = 0; n < ROUNDS; n++)
        rounds[n] = time_calls(domain, calls_per_round, work, argument);
    qsort(rounds, ROUNDS, sizeof *rounds, by_size);
    rate.seconds = rounds[ROUNDS / 2];
    agreed(context);
    return rate;
}

static const struct columns only_column = {.count = 1};

struct streams {
    struct field from, to;
    const struct scalars *sums;
};

static void read_stream(void *argument)
{
    struct streams *s = argument;
    field_combine(&(struct combination){.x = &s->from, .sums = s->sums}, &only_column);
}

static void copy_stream(void *argument)
{
    struct streams *s = argument;
    field_copy(&s->to, &s->from, &only_column);
}

/* The fields have a device and a geometry of their own, as their size must not depend on the lattice. */
double measure_memory_limit(qv_context *context, double seconds)
{
    const struct domain *outer = &context->core.domain;
    const int slice_bytes = 32 * 32 * 32 / 2 * (int)sizeof(dcomplex[SPINOR]); /* of one parity */
    const int slices = STREAM_BYTES / slice_bytes / 2 * 2;                    /* an even number */
    const int ranks = outer->comm.size;
    const qv_context_options options = {.size = sizeof options,
                                        .lattice = {32, 32, 32, slices * ranks},
                                        .grid = {1, 1, 1, ranks},
                                        .backend = target_name(outer->device.target),
                                        .threads = outer->device.threads,
                                        .transport = QV_TRANSPORT_STAGED};
    qv_context *large;
    double limit = 0;
    if (!qv_context_create(outer->comm.mpi, &options, &large)) {
        struct pool pool = {.device = &large->core.domain.device};
        const struct space half = space_on(spinor_space(&large->core.layout), EVEN_SITES);
        struct streams s = {.from = field_create(&pool, half, DOUBLE, 1),
                            .to = field_create(&pool, half, DOUBLE, 1),
                            .sums = domain_begin_sum(&large->core.domain)};
        field_zero(&s.from, &only_column); /* which gives it pages of its own */
        const struct rate copying = measure_rate(large, seconds / 2, copy_stream, &s);
        const struct rate reading = measure_rate(large, seconds / 2, read_stream, &s);
        limit = fmax(copying.bytes / copying.seconds, reading.bytes / reading.seconds);
        pool_release(&pool);
    }
    if (*qv_message(large))
        status_fail(&context->core.status, MACHINE_FAILED, "cannot measure the memory limit: %s",
                    qv_message(large));
    qv_context_destroy(large);
    return limit;
}
