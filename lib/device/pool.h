/* Memory that one owner takes during set-up and gives back all at once. */
#ifndef LIB_DEVICE_POOL_H
#define LIB_DEVICE_POOL_H

#include "lib/device/device.h"

struct pool {
    struct device *device;
    struct block *blocks;
};

/* Aligned for any vector. Host memory is zero; the other kinds are undefined. Returns NULL in a dry run and
 * after any failure, so test device_skips_work once before using what was taken. */
void *pool_take(struct pool *pool, enum memory kind, size_t bytes);

/* Device memory with the contents of `host`, which must outlive it: on a CPU it is `host` itself. */
void *pool_mirror(struct pool *pool, void *host, size_t bytes);

/* What it holds where kernels work. */
size_t pool_device_bytes(const struct pool *pool);

/* Waits for queued work first. The pool can be used again. */
void pool_release(struct pool *pool);

/* `bytes` of zeros for a handle, to be given to free(), or NULL and a failure. */
void *allocate_handle(struct status *status, size_t bytes);

#endif
