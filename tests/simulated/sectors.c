#include "tests/simulated/sectors.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

enum { SECTOR_BYTES = 32, BUCKETS = 1 << 12 };

struct request {
    int count;
    struct {
        uintptr_t number;
        uint32_t used; /* a bit for each byte */
    } sectors[WARP];
};

/* What one warp has done at one instruction. */
struct site {
    struct site *next; /* in its bucket */
    const void *instruction;
    int warp;
    int64_t block; /* that the rest belongs to */
    int executions[WARP];
    struct request *requests;
    int request_count, request_room;
};

static struct site *buckets[BUCKETS];
static int64_t running_block;

void sectors_begin_block(void)
{
    running_block++;
}

static struct site *site_of(const void *instruction, int warp)
{
    struct site **link = &buckets[((uintptr_t)instruction * 31 + warp) % BUCKETS];
    while (*link && ((*link)->instruction != instruction || (*link)->warp != warp))
        link = &(*link)->next;
    if (!*link && !(*link = calloc(1, sizeof **link)))
        abort();
    struct site *site = *link;
    if (site->block != running_block) {
        site->instruction = instruction;
        site->warp = warp;
        site->block = running_block;
        site->request_count = 0;
        memset(site->executions, 0, sizeof site->executions);
    }
    return site;
}

static void add_request(struct site *site)
{
    if (site->request_count == site->request_room) {
        site->request_room = 2 * site->request_room + 1;
        site->requests = reallocarray(site->requests, site->request_room, sizeof *site->requests);
        if (!site->requests)
            abort();
    }
    site->requests[site->request_count++].count = 0;
}

void sectors_count(struct simulated_kernel *kernel, const void *instruction, int thread, uintptr_t address,
                   size_t bytes)
{
    struct site *site = site_of(instruction, thread / WARP);
    const int execution = site->executions[thread % WARP]++;
    if (execution == site->request_count) {
        add_request(site);
        kernel->requests++;
    }
    assert(site->requests);
    struct request *request = &site->requests[execution];
    int n = 0;
    while (n < request->count && request->sectors[n].number != address / SECTOR_BYTES)
        n++;
    if (n == request->count) {
        request->sectors[n].number = address / SECTOR_BYTES;
        request->sectors[n].used = 0;
        request->count++;
        kernel->sectors++;
    }
    const uint32_t wanted = ((1U << bytes) - 1) << address % SECTOR_BYTES;
    kernel->used_bytes += __builtin_popcount(wanted & ~request->sectors[n].used);
    request->sectors[n].used |= wanted;
}
