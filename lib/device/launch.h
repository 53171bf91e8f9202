/* What host code and kernels agree on.
 *
 * A kernel works on items and columns. An item is a site on a GPU and a vector of sites on a CPU; a column is
 * one right-hand side of a batch. It may return a few sums per column. Their bits depend on the range of
 * items alone: not on threads, launch shape or the other columns. */
#ifndef LIB_DEVICE_LAUNCH_H
#define LIB_DEVICE_LAUNCH_H

#include "lib/base/portable.h"

enum { MAX_COLUMNS = 24, MAX_SUMS = 5, WARP = 32 };

/* The columns that take part. A column's place in this list is its slot. */
struct columns {
    int count;
    unsigned char index[MAX_COLUMNS];
    /* NULL, or a flag for each column in a GPU's memory: kernels leave out those whose flag is 0 when they
     * run. See columns_where. */
    const int *gate;
};

#define FOR_EACH_COLUMN(column, list)                                                                   \
    for (int slot_ = 0, (column) = 0; slot_ < (list)->count && ((column) = (list)->index[slot_], true); \
         slot_++)

static inline void columns_add(struct columns *list, int column)
{
    list->index[list->count++] = (unsigned char)column;
}

static inline struct columns first_columns(int count)
{
    struct columns list = {0, {0}, NULL};
    while (list.count < count)
        columns_add(&list, list.count);
    return list;
}

/* A record for each item and column, in the order of lib/device/storage.h. No data means no field. */
struct view {
    void *data;
    int items, columns;
};

/* A few numbers for each column, in device memory. Kernels read coefficients there, and add their sums. */
struct scalars {
    double *values;
    int stride, count; /* from one column to the next, and of each */
};

INLINE double *scalars_of(struct scalars scalars, int column)
{
    return scalars.values + (ptrdiff_t)column * scalars.stride;
}

/* Where a GPU's warps meet to add up their sums: see lib/device/kernel_cuda.cuh. */
struct sum_tree {
    int nodes;          /* for each slot of each set */
    double *partials;   /* [set][slot][node][MAX_SUMS] */
    unsigned *arrivals; /* [set][slot][node], children that have finished; zero between launches */
};

/* The first member of every kernel's argument struct. */
struct launch {
    int first, count; /* items */
    struct columns columns;
    /* Set by device_launch: */
    bool summing;
    int set;               /* CPU: see struct launch_options */
    struct scalars totals; /* GPU */
    struct sum_tree tree;  /* GPU */
};

struct kernel {
    void (*entry)(void); /* a cpu_entry, or what cudaLaunchKernel takes */
    int sums;
};

/* Runs items [begin, end) and, when summing, writes sums[slot][MAX_SUMS]. */
typedef void cpu_entry(const struct launch *arguments, int begin, int end, double *sums);

/* Eight warps for each multiprocessor of a large one. */
enum { THREADS_THAT_FILL_A_GPU = 1 << 15 };

/* The largest GPU block that a kernel is compiled for; it leaves 255 or 128 registers to a thread. */
#define MAX_BLOCK_THREADS(is_double) ((is_double) ? 256 : 512)

#endif
