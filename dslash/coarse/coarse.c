#include "dslash/coarse/coarse.h"

#include "dslash/coarse/squares.h"
#include "dslash/coarse/strip_kernels.h"

#include <assert.h>

NARROW_KERNEL_DIRECTORY(directory, strip_kernels);

static const struct strip_kernels *kernels_for(const struct field *matrices)
{
    return directory[matrices->precision][field_target(matrices)];
}

/* ---- Hops ---- */

static struct hopper *coarse_hopper(const struct fermion *fermion, struct pool *pool, int max_columns)
{
    struct hopper *hopper = hopper_with_halo(pool, fermion, 2 * coarse_rows(&fermion->space), max_columns);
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
        coarse_sum_with_links(hopper, &sum, columns);
    else
        coarse_sum_at_sites(coarse, &sum, columns);
}

/* out = +-(A (L in - x) + addend). A row of A needs all rows of the bracket, so that is a pass of its own. */
static void hop_without_inverse(struct hopper *hopper, const struct hop *hop, int first_direction,
                                int directions, const struct columns *columns)
{
    const struct coarse *coarse = coarse_of(hopper->fermion);
    const float sign = hop->negated ? -1 : 1;
    assert(hop->term == TERM_ON_X || (hop->in && !hop->x));
    if (hop->in)
        coarse_sum_with_links(hopper,
                              &(struct dense_sum){.parity = hop->parity,
                                                  .out = &hopper->sum,
                                                  .in = hop->in,
                                                  .first_direction = first_direction,
                                                  .directions = directions,
                                                  .y = hop->x,
                                                  .factor = 1,
                                                  .y_factor = -1},
                              columns);
    coarse_sum_at_sites(coarse,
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
    rows.site_records = coarse_strips(&space) * strip_rows(&space);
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
                                  .strips = coarse_strips(&columns->space)};
        field_launch(matrices, kernel, &args.launch, &one, NULL);
    }
}

void coarse_set_link(struct coarse *coarse, int direction, int spinor, const struct field *columns)
{
    const struct field link = coarse_link(coarse, direction);
    copy_record(&kernels_for(&link)->collect, &link, spinor, columns);
}

static void collect_square(const struct field *matrices, const struct field *columns)
{
    for (int spinor = 0; spinor < columns->space.site_records; spinor++) {
        const struct field part = field_from_column(columns, spinor * SPINOR);
        copy_record(&kernels_for(matrices)->collect, matrices, spinor, &part);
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
        copy_record(&kernels_for(links)->extract, links, record, before);
        for (product.parity = 0; product.parity < 2; product.parity++)
            coarse_sum_at_sites(coarse, &product, &twelve);
        copy_record(&kernels_for(links)->collect, links, record, after);
    }
}

void coarse_complete(struct coarse *coarse, struct field *site_term, struct field *room)
{
    collect_square(&coarse->blocks, site_term);
    squares_invert(site_term, room);
    collect_square(&coarse->inverse_blocks, site_term);
    scale_links(coarse, site_term, room);
}
