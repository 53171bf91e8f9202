#include "comms/placement.h"

#include "comms/switches.h"
#include "lib/device/pool.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static int by_path(const void *first, const void *second)
{
    const struct address *a = first, *b = second;
    const int order = strcmp(a->path, b->path);
    return order ? order : a->rank - b->rank;
}

static int shared_switches(const char *a, const char *b)
{
    int count = 0;
    for (; *a && *a == *b; a++, b++)
        count += *a == '.';
    return count;
}

/* A box of the grid, in blocks, and the first of the sorted addresses that are to fill it. */
struct region {
    int origin[4], extent[4];
    const struct address *first;
};

/* Where a region is halved. Better cuts compare less, member by member. */
struct cut {
    int shared_switches; /* of the two addresses that it parts */
    int64_t sites;       /* on its faces */
    double imbalance;
    int mu, at;
};

static bool is_better(const struct cut *a, const struct cut *b)
{
    if (a->shared_switches != b->shared_switches)
        return a->shared_switches < b->shared_switches;
    return a->sites != b->sites ? a->sites < b->sites : a->imbalance <= b->imbalance;
}

/* A direction that is still whole is a ring, and so is cut twice. */
static struct cut best_cut(const struct region *region, const struct geometry *geometry)
{
    const int64_t ranks = box_volume(region->extent) * box_volume(geometry->block);
    struct cut best = {.mu = -1};
    for (int mu = 0; mu < 4; mu++) {
        const int extent = region->extent[mu], length = extent * geometry->block[mu] * geometry->local[mu];
        const int64_t face = ranks * geometry->volume / length;
        for (int at = 1; at < extent; at++) {
            const struct address *second = region->first + ranks / extent * at;
            const struct cut cut = {.shared_switches = shared_switches(second[-1].path, second->path),
                                    .sites = length == geometry->global[mu] ? 2 * face : face,
                                    .imbalance = (double)abs(2 * at - extent) / extent,
                                    .mu = mu,
                                    .at = at};
            if (best.mu < 0 || is_better(&cut, &best))
                best = cut;
        }
    }
    return best;
}

static void fill_region(int *place, struct region region, const struct geometry *geometry)
{
    const int per_block = (int)box_volume(geometry->block);
    for (struct cut cut; (cut = best_cut(&region, geometry)).mu >= 0;) {
        struct region lower = region;
        lower.extent[cut.mu] = cut.at;
        fill_region(place, lower, geometry);
        region.origin[cut.mu] += cut.at;
        region.extent[cut.mu] -= cut.at;
        region.first += box_volume(lower.extent) * per_block;
    }
    for (int n = 0; n < per_block; n++) {
        int x[4];
        box_coordinates(geometry->block, n, x);
        for (int mu = 0; mu < 4; mu++)
            x[mu] += region.origin[mu] * geometry->block[mu];
        place[region.first[n].rank] = (int)box_index(geometry->grid, x);
    }
}

/* The grid is a torus, so a shift changes no traffic. */
void place_ranks(int *place, struct address *addresses, const struct geometry *geometry)
{
    const int ranks = (int)box_volume(geometry->grid);
    struct region whole = {.first = addresses};
    for (int mu = 0; mu < 4; mu++)
        whole.extent[mu] = geometry->grid[mu] / geometry->block[mu];
    qsort(addresses, ranks, sizeof *addresses, by_path);
    fill_region(place, whole, geometry);

    int shift[4], x[4];
    box_coordinates(geometry->grid, place[0], shift);
    for (int rank = 0; rank < ranks; rank++) {
        box_coordinates(geometry->grid, place[rank], x);
        for (int mu = 0; mu < 4; mu++)
            x[mu] = (x[mu] - shift[mu] + geometry->grid[mu]) % geometry->grid[mu];
        place[rank] = (int)box_index(geometry->grid, x);
    }
}

int comm_place(struct comm *comm, const struct node *node, const struct geometry *geometry,
               enum placement placement)
{
    if (placement == PLACEMENT_IN_ORDER || node->ranks == comm->size)
        return SUCCESS;
    struct switch_path switches = slurm_switches();
    if (placement == PLACEMENT_LATENCY)
        switches = measured_switches(comm, node);
    struct address own = {.rank = comm->rank};
    snprintf(own.path, sizeof own.path, "%s%010d.", switches.text, node->first_rank);

    const size_t count = comm->rank ? 1 : comm->size;
    struct address *addresses = allocate_handle(comm->status, count * sizeof *addresses);
    int *place = allocate_handle(comm->status, count * sizeof *place), own_place;
    if (!comm_agree(comm) && addresses && place) {
        MPI_Gather(&own, sizeof own, MPI_BYTE, addresses, sizeof own, MPI_BYTE, 0, comm->mpi);
        if (comm->rank == 0)
            place_ranks(place, addresses, geometry);
        MPI_Scatter(place, 1, MPI_INT, &own_place, 1, MPI_INT, 0, comm->mpi);
        comm_renumber(comm, own_place);
    }
    free(addresses);
    free(place);
    return comm->status->code;
}
