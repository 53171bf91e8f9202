#include "lib/device/pool.h"

#include <stdlib.h>
#include <sys/mman.h>

enum { ALIGNMENT = 64, HUGE_PAGE = 2 << 20 };

struct block {
    struct block *next;
    enum memory kind;
    size_t bytes;
    void *allocation;
    void (*finish)(void *allocation);
};

static char *aligned_up(char *address, size_t alignment)
{
    return address + (-(uintptr_t)address & (alignment - 1));
}

/* calloc leaves large blocks untouched, so each page lands beside the thread that first writes it. */
static void *allocate_on_host(struct block *block)
{
    const bool large = block->bytes >= 2 * (size_t)HUGE_PAGE;
    const size_t alignment = large ? HUGE_PAGE : ALIGNMENT;
    block->allocation = calloc(1, block->bytes + alignment);
    if (!block->allocation)
        return NULL;
    char *start = aligned_up(block->allocation, alignment);
    if (large)
        madvise(start, block->bytes, MADV_HUGEPAGE);
    return start;
}

static struct memory_use *use_of(struct device *device, enum memory kind)
{
    return kind == DEVICE_MEMORY ? &device->gpu_use : &device->host_use;
}

/* Counts the memory, which is yet to be allocated. NULL after any failure. */
static struct block *add_block(struct pool *pool, enum memory kind, size_t bytes)
{
    struct status *status = pool->device->status;
    struct block *block = status->code ? NULL : allocate_handle(status, sizeof *block);
    if (!block)
        return NULL;
    *block = (struct block){.next = pool->blocks, .kind = kind, .bytes = bytes};
    pool->blocks = block;

    struct memory_use *use = use_of(pool->device, kind);
    use->now += bytes;
    use->peak = use->now > use->peak ? use->now : use->peak;
    return block;
}

void *pool_take(struct pool *pool, enum memory kind, size_t bytes)
{
    struct device *device = pool->device;
    if (!device_is_gpu(device))
        kind = HOST_MEMORY;
    struct block *block = bytes ? add_block(pool, kind, bytes) : NULL;
    if (!block || device->dry)
        return NULL;

    void *start = kind == HOST_MEMORY ? allocate_on_host(block)
                                      : (block->allocation = device->ops->allocate(device, kind, bytes));
    if (!start)
        status_fail(device->status, MACHINE_FAILED, "out of %s memory: %zu bytes were needed on top of %zu",
                    kind == DEVICE_MEMORY ? "GPU" : "host", bytes, use_of(device, kind)->now - bytes);
    return start;
}

void *pool_take_zeroed(struct pool *pool, size_t bytes)
{
    void *start = pool_take(pool, DEVICE_MEMORY, bytes);
    if (start && device_is_gpu(pool->device))
        pool->device->ops->clear(pool->device, start, bytes);
    return start;
}

void *pool_take_object(struct pool *pool, size_t bytes, void (*finish)(void *object))
{
    struct block *block = add_block(pool, HOST_MEMORY, bytes);
    if (!block)
        return NULL;
    block->allocation = allocate_handle(pool->device->status, bytes);
    block->finish = block->allocation ? finish : NULL;
    return block->allocation;
}

void *pool_mirror(struct pool *pool, void *host, size_t bytes)
{
    if (!device_is_gpu(pool->device))
        return host;
    void *copy = pool_take(pool, DEVICE_MEMORY, bytes);
    if (copy)
        device_transfer(pool->device, TO_DEVICE, copy, host, bytes);
    return copy;
}

size_t pool_device_bytes(const struct pool *pool)
{
    size_t bytes = 0;
    for (const struct block *block = pool->blocks; block; block = block->next)
        bytes += block->kind == DEVICE_MEMORY || !device_is_gpu(pool->device) ? block->bytes : 0;
    return bytes;
}

void pool_release(struct pool *pool)
{
    for (const struct block *block = pool->blocks; block; block = block->next)
        if (block->finish)
            block->finish(block->allocation);
    while (pool->blocks) {
        struct block *block = pool->blocks;
        pool->blocks = block->next;
        use_of(pool->device, block->kind)->now -= block->bytes;
        if (block->kind == HOST_MEMORY)
            free(block->allocation);
        else if (block->allocation)
            pool->device->ops->release(pool->device, block->kind, block->allocation);
        free(block);
    }
}

void *allocate_handle(struct status *status, size_t bytes)
{
    void *handle = calloc(1, bytes);
    if (!handle)
        status_fail(status, MACHINE_FAILED, "out of host memory: %zu bytes were needed", bytes);
    return handle;
}
