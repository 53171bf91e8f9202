#include "lib/device/scalars.h"

struct scalars scalars_create(struct pool *pool, int count, int columns)
{
    struct scalars scalars = {.stride = count, .count = count};
    scalars.values = pool_take_zeroed(pool, scalars_bytes(scalars, columns));
    return scalars;
}

struct scalars scalars_part(struct scalars scalars, int first, int count)
{
    if (scalars.values)
        scalars.values += first;
    scalars.count = count;
    return scalars;
}

size_t scalars_bytes(struct scalars scalars, int columns)
{
    return sizeof(double) * scalars.stride * columns;
}

struct sum_tree sum_tree_create(struct pool *pool, int items, int slots)
{
    struct sum_tree tree = {0};
    if (!device_is_gpu(pool->device))
        return tree;
    for (int level = items; level > 1; tree.nodes += level)
        level = (level + WARP - 1) / WARP;
    const size_t all_nodes = (size_t)tree.nodes * slots;
    tree.partials = pool_take(pool, DEVICE_MEMORY, all_nodes * sizeof(double[MAX_SUMS]));
    tree.arrivals = pool_take_zeroed(pool, all_nodes * sizeof(unsigned));
    return tree;
}

void scalars_launch(struct device *device, const struct kernel *kernel, struct launch *arguments,
                    const struct columns *columns)
{
    *arguments = (struct launch){.count = 1, .columns = *columns};
    device_launch(device, kernel, arguments, &(struct launch_options){.precision = DOUBLE});
}
