#include "dslash/coarse/matrices.h"

#include "dslash/coarse/dense_kernels.h"
#include "lib/device/team.h"

#include <assert.h>

NARROW_KERNEL_DIRECTORY(directory, dense_kernels);

static const struct dense_kernels *kernels_for(const struct field *matrices)
{
    return directory[matrices->precision][field_target(matrices)];
}

/* Of one parity. */
static int sites_of(const struct space *space)
{
    return space->layout->geometry.volume / 2;
}

static int items_per_site(const struct space *space)
{
    return device_is_gpu(space->layout->pool.device) ? coarse_rows(space) / TEAM_ROWS * TEAM
                                                     : coarse_strips(space);
}

/* Wider tiles save loads, but leave a GPU fewer threads. */
static int widest_tile(const struct coarse *coarse, int items, int columns)
{
    if (!device_is_gpu(&coarse->fermion.domain->device))
        return CPU_TILE;
    int width = GPU_TILE;
    while (width > 1 && items * (columns / width) < coarse->enough_threads)
        width /= 2;
    return width;
}

static void cut_into_tiles(struct dense_args *args, int width)
{
    int tiles = 0;
    for (int slot = 0; slot < args->columns.count; slot += width) {
        while (slot + width > args->columns.count)
            width /= 2;
        args->tiles[tiles++] = (struct tile){.first_slot = slot, .width = width};
    }
    args->launch.columns = first_columns(tiles);
}

/* With the term at the site, but none of the links. It counts the work of all. */
static struct dense_args dense_args_of(const struct coarse *coarse, const struct dense_sum *sum,
                                       const struct columns *columns)
{
    const struct space *space = &coarse->fermion.space;
    const int rows = coarse_rows(space), sites = sites_of(space);
    const int matrices = sum->directions + (sum->at_site ? 1 : 0);
    struct device *device = &coarse->fermion.domain->device;
    device->done.flops += 8.0 * rows * rows * matrices * sites * columns->count;
    device->done.bytes +=
        column_bytes(&coarse->blocks) * space->site_records * matrices + 16.0 * rows * sites * columns->count;

    struct dense_args args = {.launch = {.count = sites * items_per_site(space)},
                              .columns = *columns,
                              .out = view_of(sum->out, sum->parity),
                              .y = view_of(sum->y, sum->parity),
                              .factor = sum->factor,
                              .y_factor = sum->y_factor,
                              .spinors = space->site_records,
                              .items_per_site = items_per_site(space)};
    cut_into_tiles(&args, widest_tile(coarse, args.launch.count, columns->count));
    if (sum->at_site)
        args.terms[args.term_count++] =
            (struct dense_term){.matrices = view_of(sum->site_matrices, sum->parity),
                                .in[IN_FIELD] = view_of(sum->at_site, sum->parity)};
    assert(!sum->at_site || !args.out.data || args.out.data != args.terms[0].in[IN_FIELD].data);
    return args;
}

void coarse_sum_at_sites(const struct coarse *coarse, const struct dense_sum *sum,
                         const struct columns *columns)
{
    const struct field *matrices = &coarse->blocks;
    struct dense_args args = dense_args_of(coarse, sum, columns);
    device_launch(field_device(matrices), &kernels_for(matrices)->dense, &args.launch,
                  &(struct launch_options){.precision = matrices->precision});
}

/* A face or its ghosts, with an item for each spinor. */
static struct view by_spinors(struct view face, int spinors)
{
    face.items *= spinors;
    return face;
}

void coarse_sum_with_links(struct hopper *hopper, const struct dense_sum *sum, const struct columns *columns)
{
    const struct coarse *coarse = coarse_of(hopper->fermion);
    const struct field *matrices = &coarse->scaled_links;
    struct halo *halo = &hopper->halo;
    const struct stencil *stencil = halo->stencil;
    struct dense_args args = dense_args_of(coarse, sum, columns);
    const struct view in = view_of(sum->in, !sum->parity);
    for (int n = 0; n < sum->directions; n++) {
        const int direction = sum->first_direction + n;
        const struct field link = coarse_link(coarse, direction);
        args.terms[args.term_count++] = (struct dense_term){
            .matrices = view_of(&link, sum->parity),
            .neighbour = stencil->neighbour[sum->parity] + (size_t)direction * stencil->items,
            .in[IN_FIELD] = in,
            .in[IN_GHOSTS] = by_spinors(halo_ghosts(halo, direction, columns->count), args.spinors)};
    }

    struct coarse_pack_args pack = {
        .in = in, .spinors = args.spinors, .face_source = stencil->face_source[sum->parity]};
    for (int direction = 0; direction < DIRECTIONS; direction++) {
        pack.faces[direction] = by_spinors(halo_packed(halo, direction, columns->count), args.spinors);
        pack.face_first[direction + 1] = stencil->face_first[direction + 1];
    }
    halo_run(halo, &(struct stencil_pass){.kernel = &kernels_for(matrices)->dense,
                                          .pack = &kernels_for(matrices)->pack,
                                          .arguments = &args.launch,
                                          .pack_arguments = &pack.launch,
                                          .sent_columns = columns,
                                          .options = {.precision = matrices->precision},
                                          .parity = sum->parity,
                                          .items_per_site = args.items_per_site,
                                          .pack_items_per_site = args.spinors});
}
