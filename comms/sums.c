#include "comms/sums.h"

#include "comms/sum_kernels.h"
#include "lib/device/scalars.h"

#include <math.h>
#include <string.h>

DOUBLE_KERNEL_DIRECTORY(directory, sum_kernels);

/* Sums `count` numbers from message[1] on. message[0] is room for the news of failure and cancellation. */
static int sum_on_hosts(struct domain *domain, double *message, int count)
{
    message[0] = comm_has_failure(&domain->comm) ? INFINITY : (double)domain->asks_to_cancel;
    device_mark(&domain->device, "global sum");
    comm_sum(&domain->comm, message, 1 + count);
    device_mark(&domain->device, NULL);
    domain->cancels = message[0] > 0;
    return isinf(message[0]) ? comm_agree(&domain->comm) : SUCCESS;
}

static int share_news(struct domain *domain)
{
    double news;
    domain->comm.global_sums--; /* this is none of the method's */
    return sum_on_hosts(domain, &news, 0);
}

const struct scalars *domain_begin_sum(struct domain *domain)
{
    const struct scalars *sums = &domain->sums.for_host;
    device_clear(&domain->device, sums->values, sizeof(struct sums));
    return sums;
}

int domain_sum(struct domain *domain, struct sums *total)
{
    enum { COUNT = MAX_COLUMNS * MAX_SUMS };
    double message[1 + COUNT] = {0};
    device_transfer(&domain->device, TO_HOST, message + 1, domain->sums.for_host.values, sizeof *total);
    const int code = sum_on_hosts(domain, message, COUNT);
    memcpy(total, message + 1, sizeof *total);
    return code;
}

/* NCCL promises no order for a sum of doubles, so each rank gets all parts and adds them in the order of the
 * ranks. NCCL's own gathering takes a step for each rank. Its sums climb a tree, so the parts travel as a sum
 * of integers, in which each rank has zeros but for its own place. */
static void sum_in_stream(struct domain *domain, double *values, int count)
{
    struct device *device = &domain->device;
    const struct sum_kernels *kernels = directory[device->target];
    const struct launch_options options = {.precision = DOUBLE};
    struct rank_sum_args args = {.launch = {.count = count, .columns = first_columns(1)},
                                 .values = values,
                                 .own_part = domain->sums.spread + (size_t)domain->comm.rank * count,
                                 .parts = domain->sums.gathered,
                                 .ranks = domain->comm.size};
    device_launch(device, &kernels->place_part, &args.launch, &options);
    nccl_add_words(&domain->nccl, domain->sums.gathered, domain->sums.spread,
                   (size_t)count * domain->comm.size);
    device_launch(device, &kernels->add_ranks, &args.launch, &options);
    domain->comm.global_sums++;
}

static void sum_through_hosts(struct domain *domain, double *values, int count)
{
    struct device *device = &domain->device;
    double *message = domain->sums.message;
    device_copy(device, COMPUTE_STREAM, TO_HOST, message + 1, values, count * sizeof *values);
    device_wait(device, COMPUTE_STREAM);
    sum_on_hosts(domain, message, count);
    device_copy(device, COMPUTE_STREAM, TO_DEVICE, values, message + 1, count * sizeof *values);
}

static bool sums_pass_hosts(const struct domain *domain)
{
    return domain->comm.size > 1 && domain->transport != TRANSPORT_NCCL;
}

void sum_over_ranks(struct domain *domain, const struct scalars *table, const struct columns *columns)
{
    int all = 0;
    FOR_EACH_COLUMN(c, columns)
        all = (c + 1) * table->stride > all ? (c + 1) * table->stride : all;
    for (int done = 0; done < all && !domain->device.dry; done += MAX_SUMMED) {
        const int count = all - done < MAX_SUMMED ? all - done : MAX_SUMMED;
        if (domain->transport == TRANSPORT_NCCL)
            sum_in_stream(domain, table->values + done, count);
        else if (sums_pass_hosts(domain))
            sum_through_hosts(domain, table->values + done, count);
        else
            domain->comm.global_sums++;
    }
}

/* A CPU's work cannot fail, and its latest sum has agreed on all else. */
int domain_look(struct domain *domain, void *to, const void *from, size_t bytes)
{
    device_transfer(&domain->device, TO_HOST, to, from, bytes);
    return device_is_gpu(&domain->device) ? share_news(domain) : domain->status->code;
}

void domain_spread_cancellation(struct domain *domain)
{
    if (!sums_pass_hosts(domain))
        share_news(domain);
}
