#include "solvers/multigrid/membership.h"

static int *number_aggregates(struct pool *scratch, const struct layout *coarse)
{
    const int half = coarse->geometry.volume / 2;
    int *aggregate_at = pool_take(scratch, HOST_MEMORY, 2 * (size_t)half * sizeof(int));
    for (int parity = 0; parity < 2; parity++) {
        const int *site = layout_sites_on_host(scratch, coarse, parity);
        for (int item = 0; !device_skips_work(scratch->device) && item < half; item++)
            aggregate_at[site[item]] = parity * half + item;
    }
    return aggregate_at;
}

struct membership membership_of(struct pool *scratch, const struct field *fine, const struct layout *coarse,
                                const int block[4])
{
    const struct layout *layout = fine->space.layout;
    struct membership membership = {.fine = &layout->geometry,
                                    .coarse = &coarse->geometry,
                                    .block = block,
                                    .spinors = fine->space.site_records,
                                    .aggregate_at = number_aggregates(scratch, coarse)};
    for (int parity = 0; parity < 2; parity++)
        membership.site[parity] = layout_sites_on_host(scratch, layout, parity);
    return membership;
}

bool locate_place(const struct membership *membership, int parity, int place, int x[4])
{
    const int entry = place / membership->spinors;
    if (entry >= membership->fine->volume / 2)
        return false;
    box_coordinates(membership->fine->local, membership->site[parity][entry], x);
    return true;
}

static bool is_in_part(const int block[4], const int x[4], int part)
{
    if (part == WHOLE_AGGREGATE)
        return true;
    const int mu = axis_of(part);
    return x[mu] % block[mu] == (is_backward(part) ? 0 : block[mu] - 1);
}

int coarse_site_of(const struct membership *membership, int parity, int place, int part)
{
    int x[4];
    if (!locate_place(membership, parity, place, x) || !is_in_part(membership->block, x, part))
        return -1;
    for (int mu = 0; mu < 4; mu++)
        x[mu] /= membership->block[mu];
    return (int)box_index(membership->coarse->local, x);
}
