/* The host cannot read it, it starts as POISON, and each allocation ends at an unmapped page. */
#include "tests/simulated/memory.h"

#include "tests/simulated/control.h"

#include <cuda_runtime_api.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { ALIGNMENT = 16, REMEMBERED = 256 };

/* A device address is a host address with this bit, which no host address has. */
#define DEVICE_BIT ((ptrdiff_t)1 << 54)

static struct mapping {
    struct mapping *next;
    struct allocation allocation;
    char *pages;
    size_t page_bytes;
    int gpu;
} * mappings;

/* What allocation_at has found, by page: traced kernels ask at each access. */
static struct mapping *remembered[REMEMBERED];

static void poison(void *start, size_t bytes)
{
    for (size_t n = 0; n < bytes / sizeof(uint32_t); n++)
        ((uint32_t *)start)[n] = POISON;
}

static bool allocation_fails(void)
{
    return simulated.allocations_to_failure > 0 && --simulated.allocations_to_failure == 0;
}

cudaError_t cudaMemGetInfo(size_t *free_bytes, size_t *all_bytes)
{
    *free_bytes = *all_bytes = (size_t)80 << 30;
    return cudaSuccess;
}

cudaError_t cudaMalloc(void **start, size_t bytes)
{
    if (simulated.is_capturing)
        return cudaErrorStreamCaptureUnsupported;
    const size_t page = sysconf(_SC_PAGESIZE), page_bytes = (bytes + page - 1) / page * page;
    struct mapping *mapping = allocation_fails() ? NULL : malloc(sizeof *mapping);
    char *pages =
        mapping ? mmap(NULL, page_bytes + page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)
                : MAP_FAILED;
    if (pages == MAP_FAILED) {
        free(mapping);
        return cudaErrorMemoryAllocation;
    }
    poison(pages, page_bytes);
    mprotect(pages + page_bytes, page, PROT_NONE);
    *mapping = (struct mapping){
        .next = mappings,
        .allocation = {.start = pages + (page_bytes - bytes) / ALIGNMENT * ALIGNMENT, .bytes = bytes},
        .pages = pages,
        .page_bytes = page_bytes,
        .gpu = simulated.current_gpu};
    mappings = mapping;
    *start = mapping->allocation.start + DEVICE_BIT;
    simulated.blocks_held++;
    return cudaSuccess;
}

cudaError_t cudaFree(void *start)
{
    if (simulated.is_capturing)
        return cudaErrorStreamCaptureUnsupported;
    struct mapping **link = &mappings;
    while (*link && (*link)->allocation.start + DEVICE_BIT != start)
        link = &(*link)->next;
    struct mapping *mapping = *link;
    if (!mapping)
        return cudaErrorInvalidValue;
    *link = mapping->next;
    munmap(mapping->pages, mapping->page_bytes + sysconf(_SC_PAGESIZE));
    free(mapping->allocation.words);
    free(mapping);
    memset(remembered, 0, sizeof remembered);
    simulated.blocks_held--;
    return cudaSuccess;
}

cudaError_t cudaMallocHost(void **start, size_t bytes)
{
    *start = allocation_fails() ? NULL : malloc(bytes);
    if (!*start)
        return cudaErrorMemoryAllocation;
    poison(*start, bytes);
    simulated.blocks_held++;
    return cudaSuccess;
}

cudaError_t cudaFreeHost(void *start)
{
    free(start);
    simulated.blocks_held--;
    return cudaSuccess;
}

static bool holds(const struct mapping *mapping, uintptr_t reached, size_t bytes)
{
    const uintptr_t start = (uintptr_t)mapping->allocation.start;
    return reached >= start && reached - start + bytes <= mapping->allocation.bytes;
}

static struct mapping *mapping_at(uintptr_t reached, size_t bytes)
{
    struct mapping *mapping = mappings;
    while (mapping && !holds(mapping, reached, bytes))
        mapping = mapping->next;
    return mapping;
}

static const struct mapping *mapping_of(const void *device_address, size_t bytes)
{
    return mapping_at((uintptr_t)device_address ^ DEVICE_BIT, bytes);
}

struct allocation *allocation_at(const void *start, size_t bytes)
{
    struct mapping **found = &remembered[((uintptr_t)start >> 12) % REMEMBERED];
    if (!*found || !holds(*found, (uintptr_t)start, bytes))
        *found = mapping_at((uintptr_t)start, bytes);
    return *found ? &(*found)->allocation : NULL;
}

bool simulated_is_device_memory(const void *start, size_t bytes)
{
    return mapping_of(start, bytes) != NULL;
}

void *simulated_reach(const void *address)
{
    const bool on_device = (uintptr_t)address & DEVICE_BIT && mapping_of(address, 0);
    return on_device ? (char *)address - DEVICE_BIT : (void *)address;
}

cudaError_t cudaPointerGetAttributes(struct cudaPointerAttributes *attributes, const void *pointer)
{
    const struct mapping *mapping = mapping_of(pointer, 1);
    attributes->type = mapping ? cudaMemoryTypeDevice : cudaMemoryTypeUnregistered;
    attributes->device = mapping ? mapping->gpu : -1;
    return cudaSuccess;
}

/* It does not wait for the library's streams, which are non-blocking. */
cudaError_t cudaMemcpy(void *to, const void *from, size_t bytes, enum cudaMemcpyKind kind)
{
    if (!simulated_is_device_memory(kind == cudaMemcpyHostToDevice ? to : from, bytes))
        return cudaErrorInvalidValue;
    memcpy(simulated_reach(to), simulated_reach(from), bytes);
    return cudaSuccess;
}
