#include "comms/grid.h"

#include <string.h>

static bool divides(const struct grid_request *request, int mu, int parts)
{
    return request->lattice[mu] % (request->any_extent ? parts : 2 * (int64_t)parts) == 0;
}

/* Halo sites per lattice site, in units of 1 / (volume of the lattice). */
static int64_t surface(const int lattice[4], const int grid[4])
{
    int64_t sum = 0;
    for (int mu = 0; mu < 4; mu++)
        sum += grid[mu] > 1 ? box_volume(lattice) / lattice[mu] * grid[mu] : 0;
    return sum;
}

/* Tries every way to put `ranks` on directions mu and above. Ties go to the later directions. */
static void search(int best[4], int grid[4], const struct grid_request *request, int mu, int ranks)
{
    if (mu == 4) {
        if (ranks == 1 && (!best[0] || surface(request->lattice, grid) < surface(request->lattice, best)))
            memcpy(best, grid, 4 * sizeof *best);
        return;
    }
    for (grid[mu] = 1; grid[mu] <= ranks && grid[mu] <= request->lattice[mu]; grid[mu]++)
        if (ranks % grid[mu] == 0 && divides(request, mu, grid[mu]))
            search(best, grid, request, mu + 1, ranks / grid[mu]);
}

static int check_lattice(const struct grid_request *request, struct status *status)
{
    for (int mu = 0; mu < 4; mu++) {
        if (request->lattice[mu] < 1 || request->lattice[mu] > MAX_EXTENT)
            return status_fail(status, BAD_INPUT, "lattice %d %d %d %d: each extent must be from 1 to %d",
                               XYZT(request->lattice), MAX_EXTENT);
        if (!divides(request, mu, 1))
            return status_fail(status, BAD_INPUT, "lattice %d %d %d %d: each extent must be even",
                               XYZT(request->lattice));
    }
    return SUCCESS;
}

int grid_divide(struct geometry *geometry, const struct grid_request *request, int rank, int ranks,
                struct status *status)
{
    *geometry = (struct geometry){.global = {XYZT(request->lattice)}, .grid = {XYZT(request->grid)}};
    int *grid = geometry->grid, place[4];
    if (check_lattice(request, status))
        return status->code;
    if (!grid[0] && !grid[1] && !grid[2] && !grid[3]) {
        search(grid, place, request, 0, ranks);
        if (!grid[0])
            return status_fail(status, BAD_INPUT,
                               "no rank grid of %d ranks cuts the lattice %d %d %d %d into %s extents", ranks,
                               XYZT(request->lattice), request->any_extent ? "equal" : "equal, even");
    }
    for (int mu = 0; mu < 4; mu++)
        if (grid[mu] < 1 || !divides(request, mu, grid[mu]))
            return status_fail(
                status, BAD_INPUT,
                "the rank grid %d %d %d %d does not cut the lattice %d %d %d %d into %s extents", XYZT(grid),
                XYZT(request->lattice), request->any_extent ? "equal" : "equal, even");
    if (box_volume(grid) != ranks)
        return status_fail(status, BAD_INPUT, "the rank grid %d %d %d %d needs %lld ranks, but there are %d",
                           XYZT(grid), (long long)box_volume(grid), ranks);

    box_coordinates(grid, rank, place);
    for (int mu = 0; mu < 4; mu++) {
        geometry->local[mu] = geometry->global[mu] / grid[mu];
        geometry->origin[mu] = place[mu] * geometry->local[mu];
        geometry->split[mu] = grid[mu] > 1 || (request->self_halos >> mu & 1);
    }
    if (box_volume(geometry->local) > MAX_LOCAL_VOLUME)
        return status_fail(status, BAD_INPUT,
                           "a rank would hold %d %d %d %d sites, over the limit of %d: use more ranks",
                           XYZT(geometry->local), MAX_LOCAL_VOLUME);
    geometry->volume = (int)box_volume(geometry->local);
    return SUCCESS;
}

int grid_neighbour(const struct geometry *geometry, int direction)
{
    const int mu = direction / 2;
    int place[4];
    for (int nu = 0; nu < 4; nu++)
        place[nu] = geometry->origin[nu] / geometry->local[nu];
    place[mu] = (place[mu] + (direction & 1 ? geometry->grid[mu] - 1 : 1)) % geometry->grid[mu];
    return (int)box_index(geometry->grid, place);
}
