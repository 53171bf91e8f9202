#include "comms/sum_kernels.h"

#include "lib/device/kernel.h"

INLINE void place_part_item(const struct rank_sum_args *a, struct work work)
{
    a->own_part[work.item] = a->values[work.item];
}

INLINE void add_ranks_item(const struct rank_sum_args *a, struct work work)
{
    double total = 0;
    for (int rank = 0; rank < a->ranks; rank++)
        total += a->parts[(size_t)rank * a->launch.count + work.item];
    a->values[work.item] = total;
    a->own_part[work.item] = 0;
}

KERNEL(place_part, place_part_item, struct rank_sum_args, 0)
KERNEL(add_ranks, add_ranks_item, struct rank_sum_args, 0)
KERNEL_TABLE(sum_kernels) = {ENTRY(place_part), ENTRY(add_ranks)};
