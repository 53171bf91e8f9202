#include "lib/device/cuda/copies.h"

#include "lib/device/record_sizes.h"

#include <string.h>

static size_t smaller(size_t a, size_t b)
{
    return a < b ? a : b;
}

/* A small lattice needs no more than holds a spinor in double precision on each of its sites. */
struct staging staging_create(struct pool *pool, int max_items)
{
    enum { MAX_BYTES = 4 << 20 };
    struct staging staging = {.bytes = smaller(2 * (size_t)max_items * sizeof(double[SPINOR][2]), MAX_BYTES)};
    for (int turn = 0; turn < 2; turn++)
        staging.buffers[turn] = pool_take(pool, PINNED_MEMORY, staging.bytes);
    return staging;
}

void gpu_clear(struct device *device, void *start, size_t bytes)
{
    gpu_enter(device);
    gpu_check(device, cudaMemsetAsync(start, 0, bytes, gpu_queue(device, COMPUTE_STREAM)), "clearing memory");
}

void gpu_copy(struct device *device, enum stream stream, enum copy_direction direction, void *to,
              const void *from, size_t bytes)
{
    gpu_enter(device);
    *(direction == TO_DEVICE ? &device->counts.bytes_to_device : &device->counts.bytes_to_host) +=
        (int64_t)bytes;
    const enum cudaMemcpyKind kind = direction == TO_DEVICE ? cudaMemcpyHostToDevice : cudaMemcpyDeviceToHost;
    gpu_check(device, cudaMemcpyAsync(to, from, bytes, kind, gpu_queue(device, stream)), "copying");
}

/* The last piece is still under way on return. */
static void upload(struct device *device, const struct staging *staging, char *to, const char *from,
                   size_t bytes)
{
    int turn = 0;
    for (size_t done = 0; done < bytes && !device->status->code; done += staging->bytes, turn = !turn) {
        const size_t piece = smaller(bytes - done, staging->bytes);
        memcpy(staging->buffers[turn], from + done, piece);
        if (done > 0)
            gpu_drain(device, COMPUTE_STREAM); /* which frees the other buffer for the next piece */
        gpu_copy(device, COMPUTE_STREAM, TO_DEVICE, to + done, staging->buffers[turn], piece);
    }
}

static void download(struct device *device, const struct staging *staging, char *to, const char *from,
                     size_t bytes)
{
    int turn = 0;
    gpu_copy(device, COMPUTE_STREAM, TO_HOST, staging->buffers[turn], from, smaller(bytes, staging->bytes));
    for (size_t done = 0; done < bytes; done += staging->bytes, turn = !turn) {
        const size_t piece = smaller(bytes - done, staging->bytes), next = done + piece;
        gpu_drain(device, COMPUTE_STREAM);
        if (device->status->code)
            return;
        if (next < bytes)
            gpu_copy(device, COMPUTE_STREAM, TO_HOST, staging->buffers[!turn], from + next,
                     smaller(bytes - next, staging->bytes));
        memcpy(to + done, staging->buffers[turn], piece);
    }
}

void gpu_transfer(struct device *device, enum copy_direction direction, void *to, const void *from,
                  size_t bytes)
{
    const struct gpu *gpu = gpu_enter(device);
    if (direction == TO_DEVICE)
        upload(device, &gpu->staging, to, from, bytes);
    else
        download(device, &gpu->staging, to, from, bytes);
}
