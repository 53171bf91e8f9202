/* Tables of scalars in device memory (lib/device/launch.h), and room for the sums that kernels add to them.
 */
#ifndef LIB_DEVICE_SCALARS_H
#define LIB_DEVICE_SCALARS_H

#include "lib/device/pool.h"

/* `count` zeros for each of so many columns. */
struct scalars scalars_create(struct pool *pool, int count, int columns);

/* `count` of each column's numbers, from `first` on. */
struct scalars scalars_part(struct scalars scalars, int first, int count);

/* The bytes from the start of a table to the end of its first `columns` columns. */
size_t scalars_bytes(struct scalars scalars, int columns);

/* Runs a kernel that works on scalars alone. It has one item, and must not change its own gate. */
void scalars_launch(struct device *device, const struct kernel *kernel, struct launch *arguments,
                    const struct columns *columns);

/* The device's table in a DOUBLE_KERNEL_DIRECTORY. */
#define KERNELS_ON(device, directory) ((directory)[(device)->target])

/* For launches over at most `items` items, whose columns times sets are at most `slots`. A CPU needs none. */
struct sum_tree sum_tree_create(struct pool *pool, int items, int slots);

#endif
