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

/* Device memory that is zero. A CPU's pages take no memory until they are written. */
void *pool_take_zeroed(struct pool *pool, size_t bytes);

/* Zeros for a struct that set-up fills in, so that a dry run gets it too. NULL after any failure: a function
 * that begins with this needs no test of the objects that it was given. `finish` is NULL, or is called with
 * the object when the pool is released, while all of the pool's memory is still there. */
void *pool_take_object(struct pool *pool, size_t bytes, void (*finish)(void *object));

/* Where to take the host memory of a table that pool_mirror will get: from `scratch` if it is then copied. */
static inline struct pool *pool_for_draft(struct pool *pool, struct pool *scratch)
{
    return device_is_gpu(pool->device) ? scratch : pool;
}

/* Device memory with the contents of `host`, which must outlive it: on a CPU it is `host` itself. */
void *pool_mirror(struct pool *pool, void *host, size_t bytes);

/* What it holds where kernels work. */
size_t pool_device_bytes(const struct pool *pool);

/* Waits for queued work first. The pool can be used again. */
void pool_release(struct pool *pool);

/* `bytes` of zeros for a handle, to be given to free(), or NULL and a failure. */
void *allocate_handle(struct status *status, size_t bytes);

#endif
