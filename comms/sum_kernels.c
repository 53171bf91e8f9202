#include "comms/sum_kernels.h"

#include "lib/device/kernel.h"

INLINE void add_ranks_item(const struct add_ranks_args *a, struct work work)
{
    double total = 0;
    for (int rank = 0; rank < a->ranks; rank++)
        total += a->parts[(size_t)rank * a->launch.count + work.item];
    a->total[work.item] = total;
}

KERNEL(add_ranks, add_ranks_item, struct add_ranks_args, 0)
KERNEL_TABLE(sum_kernels) = {ENTRY(add_ranks)};
