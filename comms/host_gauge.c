#include "comms/host_gauge.h"

#include "comms/gauge_halo.h"
#include "lib/device/record_sizes.h"

struct host_gauge host_gauge_create(struct pool *pool, const struct domain *domain)
{
    return (struct host_gauge){
        .links = pool_take(pool, HOST_MEMORY, host_link_count(&domain->geometry) * sizeof(su3)),
        .geometry = domain->geometry};
}

/* The slice `at` of direction mu, where 0 is the margin. It includes the margins of the other directions. */
static MPI_Datatype slice_type(const struct geometry *geometry, int mu, int at)
{
    int whole[4], part[4], start[4] = {0};
    for (int nu = 0; nu < 4; nu++)
        whole[nu] = part[nu] = host_extent(geometry, nu);
    part[mu] = 1;
    start[mu] = at;
    MPI_Datatype site, slice;
    MPI_Type_contiguous(4 * sizeof(su3), MPI_BYTE, &site);
    MPI_Type_create_subarray(4, whole, part, start, MPI_ORDER_FORTRAN, site, &slice);
    MPI_Type_commit(&slice);
    MPI_Type_free(&site);
    return slice;
}

/* The margin ahead gets the first slice of the rank ahead, and the margin behind the last of the rank behind.
 */
static void fill_margin(struct host_gauge *gauge, int direction, const struct domain *domain)
{
    const struct geometry *geometry = &gauge->geometry;
    const int mu = axis_of(direction), last = geometry->local[mu], tag = DIRECTIONS + direction;
    const bool is_ahead = !is_backward(direction);
    MPI_Datatype sent = slice_type(geometry, mu, is_ahead ? 1 : last);
    MPI_Datatype received = slice_type(geometry, mu, is_ahead ? last + 1 : 0);
    MPI_Sendrecv(gauge->links, 1, sent, grid_neighbour(geometry, opposite_of(direction)), tag, gauge->links,
                 1, received, grid_neighbour(geometry, direction), tag, domain->comm.mpi, MPI_STATUS_IGNORE);
    MPI_Type_free(&sent);
    MPI_Type_free(&received);
}

/* Each direction passes on the margins of the earlier ones, which fills the corners. */
void host_gauge_fill_margins(struct host_gauge *gauge, const struct domain *domain)
{
    for (int direction = 0; direction < DIRECTIONS && !domain->device.dry; direction++)
        if (gauge->geometry.split[axis_of(direction)])
            fill_margin(gauge, direction, domain);
}

void take_from_next_rank(su3 *matrices, int count, int mu, const struct domain *domain)
{
    const int ahead = 2 * mu, behind = opposite_of(ahead), tag = DIRECTIONS + ahead;
    MPI_Datatype matrix;
    MPI_Type_contiguous(sizeof(su3), MPI_BYTE, &matrix);
    MPI_Type_commit(&matrix);
    MPI_Sendrecv_replace(matrices, count, matrix, grid_neighbour(&domain->geometry, behind), tag,
                         grid_neighbour(&domain->geometry, ahead), tag, domain->comm.mpi, MPI_STATUS_IGNORE);
    MPI_Type_free(&matrix);
}

int gauge_import(struct gauge *to, const struct link_arrays *from, struct domain *domain)
{
    tenants_await_turn(&domain->tenants);
    gauge_from_arrays(to, from);
    tenants_pass_turn(&domain->tenants);
    return gauge_fill_margins(to, domain);
}

/* A dry run has no links. */
static struct link_arrays arrays_of(const struct host_gauge *gauge)
{
    struct link_arrays arrays = {.layout = {.order = LEXICOGRAPHIC,
                                            .volume = gauge->geometry.volume,
                                            .numbers = 2 * LINK,
                                            .stride = sizeof(su3[4])}};
    for (int mu = 0; mu < 4; mu++) {
        arrays.of_direction[mu] = gauge->links ? &host_links_of(gauge, 0)[mu] : NULL;
        arrays.extent[mu] = host_extent(&gauge->geometry, mu);
    }
    return arrays;
}

int gauge_upload(struct gauge *to, const struct host_gauge *from, struct domain *domain)
{
    const struct link_arrays arrays = arrays_of(from);
    return gauge_import(to, &arrays, domain);
}

int gauge_download(struct host_gauge *to, const struct gauge *from, struct domain *domain)
{
    const struct link_arrays arrays = arrays_of(to);
    gauge_to_arrays(&arrays, from);
    if (!comm_agree(&domain->comm))
        host_gauge_fill_margins(to, domain);
    return domain->status->code;
}
