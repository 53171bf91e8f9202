/* Where kernels run and fields live: a rank's CPU threads, or its GPU. Work is queued in streams; on a CPU it
 * is done at once. After a failure, and in a dry run, work is skipped. cpu.h and cuda.h open a device. */
#ifndef LIB_DEVICE_DEVICE_H
#define LIB_DEVICE_DEVICE_H

#include "lib/base/status.h"
#include "lib/device/launch.h"
#include "lib/device/target.h"

enum memory {
    HOST_MEMORY,
    PINNED_MEMORY, /* host memory that a GPU copies from and to while the host goes on */
    DEVICE_MEMORY, /* what kernels use */
};

enum stream { COMPUTE_STREAM, HALO_STREAM, STREAMS };

enum copy_direction { TO_DEVICE, TO_HOST };

struct memory_use {
    size_t now, peak;
};

/* What the host has asked of a GPU. */
struct gpu_counts {
    int64_t launches; /* of kernels, those in graphs too */
    int64_t graph_launches;
    int64_t host_waits; /* for a stream that has been given work since the last one */
    int64_t bytes_to_device, bytes_to_host;
};

/* How to run a kernel, apart from its arguments. */
struct launch_options {
    enum stream stream;
    enum precision precision;
    int variant;     /* nonzero: tells apart the uses of a kernel whose GPU launch shapes are worth timing */
    int chunk_items; /* 0, or what a CPU thread takes at a time, for heavy items without sums */
    int block_items; /* 0, or those of each of a GPU's blocks, which then has one column */
    const struct scalars *sums; /* NULL, or what the sums are added to. Those beyond its count are dropped. */
    /* 0, or the kernel runs so many times over, with work.set counting from 0, and each set has sums of its
     * own behind those of the last. The sets then need a tree from sum_tree_create. */
    int sets;
    const struct sum_tree *tree;
    void (*poll)(void *); /* NULL, or called now and then by the calling thread while a CPU works */
    void *poll_argument;
};

/* Names a run of work that may come again. */
struct run_key {
    const void *owner;
    int first, count; /* the owner's own numbers, such as those of the steps */
    struct columns columns;
};

/* For queued work that waits for other ranks, and would wait for ever if one of them failed. */
struct device_watch {
    void (*poll)(void *self); /* called all through each wait for the GPU, and as soon as that is broken */
    void *self;
};

/* As the callers of kernels count it. */
struct work_done {
    double flops, bytes;
    int64_t hopped_sites; /* a hop on the finest level adds its lattice's volume for each column */
};

struct device;

struct device_ops {
    void *(*allocate)(struct device *, enum memory, size_t bytes);
    void (*release)(struct device *, enum memory, void *);
    void (*clear)(struct device *, void *, size_t bytes);
    void (*copy)(struct device *, enum stream, enum copy_direction, void *to, const void *from, size_t bytes);
    void (*transfer)(struct device *, enum copy_direction, void *to, const void *from, size_t bytes);
    void (*launch)(struct device *, const struct kernel *, struct launch *, const struct launch_options *);
    void (*make_room_for_sums)(struct device *, int items);
    void (*order)(struct device *, enum stream earlier, enum stream later);
    void (*wait)(struct device *, enum stream);
    void (*wait_for_all)(struct device *);
    void *(*lend_stream)(struct device *, enum stream);
    void (*begin_run)(struct device *, const struct run_key *);
    void (*end_run)(struct device *);
    void (*forget_runs)(struct device *);
    void (*poll_watch)(struct device *);
    void (*clock_stall)(struct device *, bool begins);
    void (*mark)(const char *range);
    bool (*can_use)(struct device *, const void *, enum memory);
    void (*leave)(struct device *);
    void (*close)(struct device *);
};

struct device {
    struct status *status;
    enum target target;
    int threads; /* of the host, whatever the target */
    bool dry;    /* count memory, and neither allocate nor compute */
    char name[300];
    struct memory_use host_use, gpu_use;
    double host_room, gpu_room; /* bytes that were free for this rank at the start */
    int summed_items;           /* the most that a launch with sums may have */
    struct work_done done;
    double stalled_seconds; /* see device_stall */
    struct gpu_counts counts;
    bool is_replaying;         /* a graph has queued the run under way: see device_begin_run */
    bool is_broken;            /* a call of CUDA has failed, so queued work may never run */
    struct device_watch watch; /* or all zero */
    const struct device_ops *ops;
    void *state;
};

static inline bool device_is_gpu(const struct device *device)
{
    return device->target == TARGET_CUDA;
}

/* Whether work is done later, so that the host must wait to see a result. */
static inline bool device_queues_work(const struct device *device)
{
    return device_is_gpu(device);
}

static inline bool device_skips_work(const struct device *device)
{
    return device->dry || device->status->code || device->is_replaying;
}

void device_close(struct device *device);

/* Whether a caller's pointer is to HOST_MEMORY or to the DEVICE_MEMORY of this GPU, as far as can be told. */
bool device_can_use(struct device *device, const void *pointer, enum memory kind);

/* Makes current again whatever CUDA context the calling thread had before this device took over. */
void device_leave(struct device *device);

/* Lets launches with sums have so many items from now on. At first they may have those of the lattice. */
void device_allow_sums_over(struct device *device, int items);

/* `arguments` begins the kernel's argument struct, which may be reused at once. */
void device_launch(struct device *device, const struct kernel *kernel, struct launch *arguments,
                   const struct launch_options *options);

/* The listed columns whose flag, in device memory, is not 0 after the work that has been queued so far. A CPU
 * has done that work, and gives the shorter list. A GPU gives the whole list with a gate, so nobody waits.
 * Ask again after a kernel has changed the flags. */
struct columns columns_where(const struct device *device, const int *flags, const struct columns *columns);

/* Queues the zeroing of device memory. */
void device_clear(struct device *device, void *start, size_t bytes);

/* Queues a copy between device and pinned memory. */
void device_copy(struct device *device, enum stream stream, enum copy_direction direction, void *to,
                 const void *from, size_t bytes);

/* Copies between device and any host memory, after the queued compute work, and waits. On a GPU the bytes
 * pass in pieces through a pinned buffer of at most 8 MiB, which the device keeps. A CPU's mirror
 * (lib/device/pool.h) is its own copy. */
void device_transfer(struct device *device, enum copy_direction direction, void *to, const void *from,
                     size_t bytes);

/* Work queued in `later` from now on waits for all that is in `earlier` now. */
void device_order(struct device *device, enum stream earlier, enum stream later);

void device_wait(struct device *device, enum stream stream);

/* Waits also for the work that other libraries of the process have queued on this GPU. */
void device_wait_for_all(struct device *device);

/* A GPU's cudaStream_t, for a library that is about to queue work in it. */
void *device_lend_stream(struct device *device, enum stream stream);

/* These two enclose a run: work that is only queued, with no wait and no pool, and that is the same, argument
 * for argument, whenever its key is. Once a GPU has seen a key a few times, it keeps the run as a graph, and
 * from then on launches that in its place. The caller's code still goes through its calls, which count but
 * queue nothing. Which runs become graphs follows from the keys alone, so all ranks agree. */
void device_begin_run(struct device *device, const struct run_key *key);
void device_end_run(struct device *device);

/* For when a key will mean other work. Giving memory back does this too. */
void device_forget_runs(struct device *device);

/* Gives a GPU's watch a turn: now or, while a graph is being made, at the end of that. */
void device_poll_watch(struct device *device);

/* Called in pairs, around something that keeps the compute stream from working. The time between the two, as
 * that stream sees it, is in `stalled_seconds` after the next wait for it. Graphs are not timed. */
void device_stall(struct device *device, bool begins);

/* Opens a named range on the timeline of a GPU's profilers (NVTX); NULL closes the latest. */
void device_mark(const struct device *device, const char *range);

#endif
