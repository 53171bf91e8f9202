#include "comms/grid.h"

static bool divides(const struct grid_request *request, int mu, int parts)
{
    return request->lattice[mu] % (request->any_extent ? parts : 2 * (int64_t)parts) == 0;
}

int64_t halo_sites(const struct geometry *geometry, const int ranks[4])
{
    int extent[4];
    int64_t sum = 0;
    for (int mu = 0; mu < 4; mu++)
        extent[mu] = geometry->global[mu] / geometry->grid[mu] * ranks[mu];
    for (int mu = 0; mu < 4; mu++)
        sum += ranks[mu] < geometry->grid[mu] ? 2 * box_volume(extent) / extent[mu] : 0;
    return sum;
}

static bool has_less_halo(const struct geometry *a, const struct geometry *b)
{
    const int64_t more_off_node = halo_sites(a, a->block) - halo_sites(b, b->block);
    const int one[4] = {1, 1, 1, 1};
    return more_off_node ? more_off_node < 0 : halo_sites(a, one) < halo_sites(b, one);
}

static bool is_thick_enough(const struct geometry *geometry, const struct grid_request *request)
{
    bool is = true;
    for (int mu = 0; mu < 4; mu++)
        is &= geometry->grid[mu] == 1 || geometry->global[mu] / geometry->grid[mu] >= request->wanted_extent;
    return is;
}

static bool is_better(const struct geometry *a, const struct geometry *b, const struct grid_request *request)
{
    if (is_thick_enough(a, request) != is_thick_enough(b, request))
        return is_thick_enough(a, request);
    return has_less_halo(a, b);
}

/* Tries every way to put `ranks`, of which a node has `per_node`, on directions mu and above. Ties go to the
 * later directions. */
static void search(struct geometry *best, struct geometry *trial, const struct grid_request *request, int mu,
                   int ranks, int per_node)
{
    if (mu == 4) {
        const bool places_all_ranks = ranks == 1 && per_node == 1, is_first = !best->block[0];
        if (places_all_ranks && (is_first || is_better(trial, best, request)))
            *best = *trial;
        return;
    }
    for (int parts = 1; parts <= ranks && parts <= request->lattice[mu]; parts++) {
        const bool is_allowed = !request->grid[mu] || parts == request->grid[mu];
        if (ranks % parts || !divides(request, mu, parts) || !is_allowed)
            continue;
        trial->grid[mu] = parts;
        for (trial->block[mu] = 1; trial->block[mu] <= parts; trial->block[mu]++)
            if (parts % trial->block[mu] == 0 && per_node % trial->block[mu] == 0)
                search(best, trial, request, mu + 1, ranks / parts, per_node / trial->block[mu]);
    }
}

static int check_grid(const struct grid_request *request, int ranks, struct status *status)
{
    const int *grid = request->grid;
    if (!grid[0] && !grid[1] && !grid[2] && !grid[3])
        return SUCCESS;
    for (int mu = 0; mu < 4; mu++)
        if (grid[mu] < 1 || !divides(request, mu, grid[mu]))
            return status_fail(
                status, BAD_INPUT,
                "the rank grid %d %d %d %d does not cut the lattice %d %d %d %d into %s extents", XYZT(grid),
                XYZT(request->lattice), request->any_extent ? "equal" : "equal, even");
    if (box_volume(grid) != ranks)
        return status_fail(status, BAD_INPUT, "the rank grid %d %d %d %d needs %lld ranks, but there are %d",
                           XYZT(grid), (long long)box_volume(grid), ranks);
    return SUCCESS;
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
    const int per_node = request->per_node ? request->per_node : ranks;
    struct geometry trial = {.global = {XYZT(request->lattice)}};
    *geometry = trial;
    if (check_lattice(request, status) || check_grid(request, ranks, status))
        return status->code;
    if (per_node < 1 || ranks % per_node)
        return status_fail(status, BAD_INPUT, "%d ranks do not fill nodes of %d ranks each", ranks, per_node);
    search(geometry, &trial, request, 0, ranks, per_node);
    int *grid = geometry->grid, place[4];
    if (!grid[0])
        return status_fail(status, BAD_INPUT,
                           "no rank grid of %d ranks cuts the lattice %d %d %d %d into %s extents", ranks,
                           XYZT(request->lattice), request->any_extent ? "equal" : "equal, even");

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
    const int mu = axis_of(direction);
    int place[4];
    for (int nu = 0; nu < 4; nu++)
        place[nu] = geometry->origin[nu] / geometry->local[nu];
    place[mu] = (place[mu] + sign_of(direction) + geometry->grid[mu]) % geometry->grid[mu];
    return (int)box_index(geometry->grid, place);
}
