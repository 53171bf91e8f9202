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

struct sums {
    double of[MAX_COLUMNS][MAX_SUMS];
};

struct memory_use {
    size_t now, peak;
};

/* What the host has asked of a GPU. */
struct gpu_counts {
    int64_t launches;
    int64_t host_waits; /* for a stream that has been given work since the last one */
    int64_t bytes_to_device, bytes_to_host;
};

/* How to run a kernel, apart from its arguments. */
struct launch_options {
    enum stream stream;
    enum precision precision;
    int variant;     /* nonzero: tells apart the uses of a kernel whose GPU launch shapes are worth timing */
    int chunk_items; /* 0, or what a CPU thread takes at a time, for heavy items without sums */
    struct sums *sums; /* NULL, or where the sums are added, at the latest by device_wait(COMPUTE_STREAM) */
    void (*poll)(void *); /* NULL, or called now and then by the calling thread while a CPU works */
    void *poll_argument;
};

struct device;

struct device_ops {
    void *(*allocate)(struct device *, enum memory, size_t bytes);
    void (*release)(struct device *, enum memory, void *);
    void (*clear)(struct device *, void *, size_t bytes);
    void (*copy)(struct device *, enum stream, enum copy_direction, void *to, const void *from, size_t bytes);
    void (*transfer)(struct device *, enum copy_direction, void *to, const void *from, size_t bytes);
    void (*launch)(struct device *, const struct kernel *, struct launch *, const struct launch_options *);
    void (*order)(struct device *, enum stream earlier, enum stream later);
    void (*wait)(struct device *, enum stream);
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
    double flops, bytes;        /* done and moved by this rank, as the callers of kernels count them */
    int64_t hopped_sites;       /* a hop on the finest level adds its lattice's volume for each column */
    double stalled_seconds;     /* see device_stall */
    struct gpu_counts counts;
    const struct device_ops *ops;
    void *state;
};

static inline bool device_is_gpu(const struct device *device)
{
    return device->target == TARGET_CUDA;
}

static inline bool device_skips_work(const struct device *device)
{
    return device->dry || device->status->code;
}

void device_close(struct device *device);

/* Whether a caller's pointer is to HOST_MEMORY or to the DEVICE_MEMORY of this GPU, as far as can be told. */
bool device_can_use(struct device *device, const void *pointer, enum memory kind);

/* Makes current again whatever CUDA context the calling thread had before this device took over. */
void device_leave(struct device *device);

/* `arguments` begins the kernel's argument struct, which may be reused at once. */
void device_launch(struct device *device, const struct kernel *kernel, struct launch *arguments,
                   const struct launch_options *options);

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

/* Called in pairs, around something that keeps the compute stream from working. The time between the two, as
 * that stream sees it, is in `stalled_seconds` after the next wait for it. */
void device_stall(struct device *device, bool begins);

/* Opens a named range on the timeline of a GPU's profilers (NVTX); NULL closes the latest. */
void device_mark(const struct device *device, const char *range);

#endif
