#include "dslash/coarse/coarse.h"

#include "dslash/coarse/dense_kernels.h"
#include "dslash/coarse/squares.h"
#include "dslash/coarse/strip_kernels.h"
#include "lib/device/team.h"

#include <assert.h>

NARROW_KERNEL_DIRECTORY(dense_directory, dense_kernels);
NARROW_KERNEL_DIRECTORY(strip_directory, strip_kernels);

static const struct dense_kernels *dense_kernels_for(const struct field *matrices)
{
    return dense_directory[matrices->precision][field_target(matrices)];
}

static const struct strip_kernels *strip_kernels_for(const struct field *matrices)
{
    return strip_directory[matrices->precision][field_target(matrices)];
}

static const struct coarse *coarse_of(const struct fermion *fermion)
{
    return (const struct coarse *)fermion;
}

/* Of one parity. */
static int sites_of(const struct space *space)
{
    return space->layout->geometry.volume / 2;
}

static int rows_of(const struct space *space)
{
    return space->record * space->site_records;
}

static int lanes_of(const struct space *space)
{
    return target_lanes(space->layout->pool.device->target);
}

static int strips_of(const struct space *space)
{
    return (rows_of(space) + lanes_of(space) - 1) / lanes_of(space);
}

/* The matrices of one direction, as a field of their own. */
static struct field link_of(const struct coarse *coarse, int direction)
{
    return field_from_column(&coarse->scaled_links, direction * coarse->fermion.space.site_records);
}

/* ---- Sums of products ---- */

/* out = factor (L in + site_matrices at_site) + y_factor y on one parity, where L has `directions` of the
 * scaled links, from `first_direction` on. Each of `in`, `at_site` and `y` may be NULL. */
struct dense_sum {
    int parity;
    struct field *out;
    const struct field *in, *site_matrices, *at_site, *y;
    int first_direction, directions;
    float factor, y_factor;
};

static int items_per_site(const struct space *space)
{
    return device_is_gpu(space->layout->pool.device) ? rows_of(space) / TEAM_ROWS * TEAM : strips_of(space);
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
    const int rows = rows_of(space), sites = sites_of(space);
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

/* For a sum without an `in`. */
static void sum_at_sites(const struct coarse *coarse, const struct dense_sum *sum,
                         const struct columns *columns)
{
    const struct field *matrices = &coarse->blocks;
    struct dense_args args = dense_args_of(coarse, sum, columns);
    device_launch(field_device(matrices), &dense_kernels_for(matrices)->dense, &args.launch,
                  &(struct launch_options){.precision = matrices->precision});
}

/* A face or its ghosts, with an item for each spinor. */
static struct view by_spinors(struct view face, int spinors)
{
    face.items *= spinors;
    return face;
}

static void sum_with_links(struct hopper *hopper, const struct dense_sum *sum, const struct columns *columns)
{
    const struct coarse *coarse = coarse_of(hopper->fermion);
    const struct field *matrices = &coarse->scaled_links;
    struct halo *halo = &hopper->halo;
    const struct stencil *stencil = halo->stencil;
    struct dense_args args = dense_args_of(coarse, sum, columns);
    const struct view in = view_of(sum->in, !sum->parity);
    for (int n = 0; n < sum->directions; n++) {
        const int direction = sum->first_direction + n;
        const struct field link = link_of(coarse, direction);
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
    halo_run(halo, &(struct stencil_pass){.kernel = &dense_kernels_for(matrices)->dense,
                                          .pack = &dense_kernels_for(matrices)->pack,
                                          .arguments = &args.launch,
                                          .pack_arguments = &pack.launch,
                                          .sent_columns = columns,
                                          .options = {.precision = matrices->precision},
                                          .parity = sum->parity,
                                          .items_per_site = args.items_per_site,
                                          .pack_items_per_site = args.spinors});
}

/* ---- Hops ---- */

static struct hopper *coarse_hopper(const struct fermion *fermion, struct pool *pool, int max_columns)
{
    struct hopper *hopper = hopper_with_halo(pool, fermion, 2 * rows_of(&fermion->space), max_columns);
    if (!hopper)
        return NULL;
    /* A hop has one parity, so both use the same memory. */
    hopper->sum = fermion_field(pool, fermion, EVEN_SITES, max_columns);
    hopper->sum.space.sites = ALL_SITES;
    hopper->sum.part[ODD] = hopper->sum.part[EVEN];
    return hopper;
}

/* out = +-(L in + A^-1 addend - x) */
static void hop_with_inverse(struct hopper *hopper, const struct hop *hop, const struct columns *columns)
{
    const struct coarse *coarse = coarse_of(hopper->fermion);
    const float sign = hop->negated ? -1 : 1;
    const struct dense_sum sum = {.parity = hop->parity,
                                  .out = hop->out,
                                  .in = hop->in,
                                  .directions = hop->in ? DIRECTIONS : 0,
                                  .site_matrices = &coarse->inverse_blocks,
                                  .at_site = hop->addend,
                                  .y = hop->x,
                                  .factor = sign,
                                  .y_factor = -sign};
    if (hop->in)
        sum_with_links(hopper, &sum, columns);
    else
        sum_at_sites(coarse, &sum, columns);
}

/* out = +-(A (L in - x) + addend). A row of A needs all rows of the bracket, so that is a pass of its own. */
static void hop_without_inverse(struct hopper *hopper, const struct hop *hop, int first_direction,
                                int directions, const struct columns *columns)
{
    const struct coarse *coarse = coarse_of(hopper->fermion);
    const float sign = hop->negated ? -1 : 1;
    assert(hop->term == TERM_ON_X || (hop->in && !hop->x));
    if (hop->in)
        sum_with_links(hopper,
                       &(struct dense_sum){.parity = hop->parity,
                                           .out = &hopper->sum,
                                           .in = hop->in,
                                           .first_direction = first_direction,
                                           .directions = directions,
                                           .y = hop->x,
                                           .factor = 1,
                                           .y_factor = -1},
                       columns);
    sum_at_sites(coarse,
                 &(struct dense_sum){.parity = hop->parity,
                                     .out = hop->out,
                                     .site_matrices = &coarse->blocks,
                                     .at_site = hop->in ? &hopper->sum : hop->x,
                                     .y = hop->addend,
                                     .factor = hop->in ? sign : -sign,
                                     .y_factor = sign},
                 columns);
}

static void coarse_hop(struct hopper *hopper, const struct hop *hop, const struct columns *columns)
{
    assert(!hop->adjoint && !hop->sums);
    if (hop->term == INVERSE_ON_SUM)
        hop_with_inverse(hopper, hop, columns);
    else
        hop_without_inverse(hopper, hop, 0, DIRECTIONS, columns);
}

static void coarse_one_direction(struct hopper *hopper, const struct hop *hop, int direction,
                                 const struct columns *columns)
{
    hop_without_inverse(hopper, hop, direction, 1, columns);
}

/* ---- Set-up ---- */

struct coarse *coarse_create(struct pool *pool, struct domain *domain, struct space space,
                             enum precision matrix_precision)
{
    static const struct fermion_ops ops = {
        .hopper = coarse_hopper, .hop = coarse_hop, .one_direction = coarse_one_direction};
    struct coarse *coarse = pool_take_object(pool, sizeof *coarse, NULL);
    if (!coarse)
        return NULL;
    coarse->fermion = (struct fermion){.ops = &ops, .domain = domain, .space = space, .precision = SINGLE};
    coarse->enough_threads = THREADS_THAT_FILL_A_GPU;

    struct space rows = space;
    rows.site_records = strips_of(&space) * lanes_of(&space);
    coarse->scaled_links = field_create(pool, rows, matrix_precision, DIRECTIONS * space.site_records);
    coarse->blocks = field_create(pool, rows, matrix_precision, space.site_records);
    coarse->inverse_blocks = field_create(pool, rows, matrix_precision, space.site_records);
    return coarse;
}

/* Copies between the first twelve of `columns` and the record `record` of each row, on their sites. */
static void copy_record(const struct kernel *kernel, const struct field *matrices, int record,
                        const struct field *columns)
{
    const struct columns one = first_columns(1);
    const struct field records = field_from_column(matrices, record);
    FOR_EACH_PARITY(parity, &columns->space) {
        struct strip_args args = {.columns = view_of(columns, parity),
                                  .matrices = view_of(&records, parity),
                                  .spinors = columns->space.site_records,
                                  .strips = strips_of(&columns->space)};
        field_launch(matrices, kernel, &args.launch, &one, NULL);
    }
}

void coarse_set_link(struct coarse *coarse, int direction, int spinor, const struct field *columns)
{
    const struct field link = link_of(coarse, direction);
    copy_record(&strip_kernels_for(&link)->collect, &link, spinor, columns);
}

static void collect_square(const struct field *matrices, const struct field *columns)
{
    for (int spinor = 0; spinor < columns->space.site_records; spinor++) {
        const struct field part = field_from_column(columns, spinor * SPINOR);
        copy_record(&strip_kernels_for(matrices)->collect, matrices, spinor, &part);
    }
}

/* L = A^-1 K, twelve columns at a time. Those pass through `before` and `after`. */
static void scale_links(struct coarse *coarse, struct field *before, struct field *after)
{
    const struct field *links = &coarse->scaled_links;
    const struct columns twelve = first_columns(SPINOR);
    struct dense_sum product = {
        .out = after, .site_matrices = &coarse->inverse_blocks, .at_site = before, .factor = 1};
    for (int record = 0; record < field_columns(links); record++) {
        copy_record(&strip_kernels_for(links)->extract, links, record, before);
        for (product.parity = 0; product.parity < 2; product.parity++)
            sum_at_sites(coarse, &product, &twelve);
        copy_record(&strip_kernels_for(links)->collect, links, record, after);
    }
}

void coarse_complete(struct coarse *coarse, struct field *site_term, struct field *room)
{
    collect_square(&coarse->blocks, site_term);
    squares_invert(site_term, room);
    collect_square(&coarse->inverse_blocks, site_term);
    scale_links(coarse, site_term, room);
}
