#include "lib/fields/gauge.h"

#include "lib/base/su3.h"
#include "lib/fields/gauge_kernels.h"
#include "lib/fields/layout.h"

DOUBLE_KERNEL_DIRECTORY(directory, gauge_kernels);

struct device *gauge_device(const struct gauge *gauge)
{
    return gauge->layout->pool.device;
}

static const struct gauge_kernels *kernels_of(const struct gauge *gauge)
{
    return directory[gauge_device(gauge)->target];
}

int gauge_lanes(const struct gauge *gauge)
{
    return layout_stencil(gauge->layout, DOUBLE)->lanes;
}

/* Lane numbers count through the sub-lattices with x fastest. */
static void place_lanes(struct gauge *gauge)
{
    int parts[4];
    for (int mu = 0; mu < 4; mu++) {
        parts[mu] = gauge->box[mu] / gauge->extent[mu];
        gauge->is_cut[mu] = parts[mu] > 1;
    }
    for (int lane = 0; lane < gauge_lanes(gauge); lane++) {
        int part[4];
        box_coordinates(parts, lane, part);
        for (int mu = 0; mu < 4; mu++)
            gauge->origin[lane][mu] = (int16_t)(part[mu] * gauge->extent[mu]);
    }
}

static int margin_along(const struct layout *layout, int mu)
{
    return layout->geometry.split[mu] ? 1 : 0;
}

static int items_with_margins(const struct layout *layout)
{
    int items = 1;
    for (int mu = 0; mu < 4; mu++)
        items *= layout_stencil(layout, DOUBLE)->extent[mu] + 2 * margin_along(layout, mu);
    return items;
}

size_t gauge_bytes(const struct layout *layout)
{
    return sizeof(su3[4]) * layout_stencil(layout, DOUBLE)->lanes * items_with_margins(layout);
}

struct gauge gauge_create(struct pool *pool, const struct layout *layout)
{
    const struct stencil *stencil = layout_stencil(layout, DOUBLE);
    struct gauge gauge = {.layout = layout,
                          .box = {XYZT(layout->geometry.local)},
                          .extent = {XYZT(stencil->extent)},
                          .orders = &stencil->orders};
    place_lanes(&gauge);
    for (int mu = 0; mu < 4; mu++)
        gauge.margin[mu] = margin_along(layout, mu);
    for (int mu = 0; mu < 4; mu++)
        gauge.links[mu] = link_buffer_create(pool, &gauge, items_with_margins(layout));
    return gauge;
}

struct view link_buffer_create(struct pool *pool, const struct gauge *model, int items)
{
    const size_t bytes = sizeof(su3) * gauge_lanes(model) * items;
    return (struct view){.data = pool_take(pool, DEVICE_MEMORY, bytes), .items = items, .columns = 1};
}

int gauge_sites(const struct gauge *gauge)
{
    return (int)box_volume(gauge->extent);
}

void gauge_launch_items(const struct gauge *gauge, const struct kernel *kernel, struct launch *arguments,
                        const struct scalars *sums)
{
    device_launch(gauge_device(gauge), kernel, arguments,
                  &(struct launch_options){.precision = DOUBLE, .sums = sums});
}

/* A launch that sums may have as many items as one parity, and no more. */
void gauge_launch(const struct gauge *gauge, const struct kernel *kernel, struct launch *arguments,
                  const struct columns *columns, const struct scalars *sums)
{
    const int sites = gauge_sites(gauge), count = sums ? sites / 2 : sites;
    for (int first = 0; first < sites; first += count) {
        *arguments = (struct launch){.first = first, .count = count, .columns = *columns};
        gauge_launch_items(gauge, kernel, arguments, sums);
    }
}

void gauge_set_unit(struct gauge *gauge)
{
    struct set_links_args args = {.launch = {.count = gauge->links->items, .columns = first_columns(4)},
                                  .to = *gauge};
    gauge_launch_items(gauge, &kernels_of(gauge)->set_unit, &args.launch, NULL);
}

void gauge_copy(struct gauge *to, const struct gauge *from, const struct columns *directions)
{
    struct set_links_args args = {
        .launch = {.count = to->links->items, .columns = *directions}, .to = *to, .from = *from};
    gauge_launch_items(to, &kernels_of(to)->copy_links, &args.launch, NULL);
}

/* `linked_lanes` is what the kernel has found for this direction. */
static void mark_direction(double *is_linked, const struct gauge *gauge, int mu, const unsigned *linked_lanes)
{
    const int box_origin = gauge->layout->geometry.origin[mu];
    for (int slice = 0; slice < gauge->extent[mu]; slice++) {
        unsigned linked = 0;
        for (int search = 0; search < SEARCHES_PER_SLICE; search++)
            linked |= linked_lanes[slice * SEARCHES_PER_SLICE + search];
        for (int lane = 0; lane < gauge_lanes(gauge); lane++)
            if (linked >> lane & 1)
                is_linked[box_origin + gauge->origin[lane][mu] + slice] = 1;
    }
}

void gauge_mark_linked_slices(double *const is_linked[4], const struct gauge *gauge)
{
    int most_slices = 0;
    for (int mu = 0; mu < 4; mu++)
        most_slices = gauge->extent[mu] > most_slices ? gauge->extent[mu] : most_slices;
    const int searches = most_slices * SEARCHES_PER_SLICE;
    const size_t bytes = searches * sizeof(unsigned[4]);
    struct pool scratch = {.device = gauge_device(gauge)};
    unsigned *linked_lanes = pool_take(&scratch, HOST_MEMORY, bytes);
    struct link_search_args args = {.launch = {.count = searches, .columns = first_columns(4)},
                                    .gauge = *gauge,
                                    .linked_lanes = pool_take(&scratch, DEVICE_MEMORY, bytes)};
    gauge_launch_items(gauge, &kernels_of(gauge)->search_slices, &args.launch, NULL);
    device_transfer(scratch.device, TO_HOST, linked_lanes, args.linked_lanes, bytes);
    for (int mu = 0; mu < 4 && !device_skips_work(scratch.device); mu++)
        mark_direction(is_linked[mu], gauge, mu, linked_lanes + mu * searches);
    pool_release(&scratch);
}
