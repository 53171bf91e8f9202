#include "lib/fields/slices.h"

DOUBLE_KERNEL_DIRECTORY(kernels, slice_kernels);

void slices_create(struct slices *slices, struct pool *pool, const struct layout *layout, int direction,
                   int max_columns)
{
    const struct geometry *geometry = &layout->geometry;
    const size_t rows = (size_t)max_columns * geometry->local[direction];
    *slices = (struct slices){.layout = layout,
                              .direction = direction,
                              .columns = max_columns,
                              .count = geometry->global[direction],
                              .first = geometry->origin[direction],
                              .local_count = geometry->local[direction]};
    slices->squares = pool_take(pool, DEVICE_MEMORY, sizeof(double) * max_columns * geometry->volume / 2);
    slices->parts = pool_take(pool, DEVICE_MEMORY, rows * sizeof(double[SLICE_PARTS]));
    slices->host_parts = pool_take(pool, HOST_MEMORY, rows * sizeof(double[SLICE_PARTS]));
    slices->kept = pool_take(pool, DEVICE_MEMORY, rows * sizeof(int));
    slices->host_kept = pool_take(pool, HOST_MEMORY, rows * sizeof(int));
}

static struct slice_args arguments_for(const struct slices *slices, const struct field *field, int parity)
{
    const struct geometry *geometry = &slices->layout->geometry;
    return (struct slice_args){.field = view_of(field, parity),
                               .site = layout_stencil(slices->layout, DOUBLE)->site[parity],
                               .extent = {XYZT(geometry->local)},
                               .direction = slices->direction,
                               .slice_sites = geometry->volume / slices->local_count / 2,
                               .squares = slices->squares,
                               .parts = slices->parts,
                               .kept = slices->kept};
}

/* How many columns of the list, from that slot on, have consecutive numbers. */
static int run_from(const struct columns *columns, int slot)
{
    int run = 1;
    while (slot + run < columns->count && columns->index[slot + run] == columns->index[slot] + run)
        run++;
    return run;
}

/* Copies the parts of the listed columns, with one copy for each run. */
static void fetch_parts(const struct slices *slices, const struct columns *columns)
{
    const size_t per_column = (size_t)slices->local_count * SLICE_PARTS;
    for (int slot = 0; slot < columns->count; slot += run_from(columns, slot)) {
        const int first = columns->index[slot], run = run_from(columns, slot);
        device_transfer(slices->layout->pool.device, TO_HOST, slices->host_parts + first * per_column,
                        slices->parts + first * per_column, run * per_column * sizeof(double));
    }
}

static void add_squares_on(const struct slices *slices, double *squares, const double *factor,
                           const struct field *field, int parity, const struct columns *columns)
{
    struct device *device = field_device(field);
    struct slice_args args = arguments_for(slices, field, parity);
    FOR_EACH_COLUMN(c, columns)
        args.factor[c] = factor ? factor[c] : 1;

    /* squares[site] = |factor field(site)|^2 */
    field_launch(field, &kernels[device->target]->square_sites, &args.launch, columns, NULL);
    field_count_work(field, columns, 6 * SPINOR, column_bytes(field));

    /* parts[n] = the sum over a slice's sites n, n + SLICE_PARTS, ... */
    args.launch = (struct launch){.count = slices->local_count * SLICE_PARTS, .columns = *columns};
    device_launch(device, &kernels[device->target]->add_squares, &args.launch,
                  &(struct launch_options){.precision = DOUBLE, .chunk_items = SLICE_PARTS});

    /* The host adds up the parts. */
    fetch_parts(slices, columns);
    FOR_EACH_COLUMN(c, columns) {
        const double *part = slices->host_parts + (size_t)c * slices->local_count * SLICE_PARTS;
        for (int t = slices->first; t < slices->first + slices->local_count; t++)
            for (int n = 0; n < SLICE_PARTS; n++)
                squares[c * slices->count + t] += *part++;
    }
}

void slices_add_squares(const struct slices *slices, double *squares, const double *factor,
                        const struct field *field, const struct columns *columns)
{
    if (device_skips_work(field_device(field)))
        return;
    FOR_EACH_PARITY(parity, &field->space)
        add_squares_on(slices, squares, factor, field, parity, columns);
}

void slices_keep(const struct slices *slices, struct field *field, const bool *kept,
                 const struct columns *columns)
{
    struct device *device = slices->layout->pool.device;
    if (device_skips_work(device) || !columns->count)
        return;
    FOR_EACH_COLUMN(c, columns)
        for (int t = 0; t < slices->local_count; t++)
            slices->host_kept[c * slices->local_count + t] = kept[c * slices->count + slices->first + t];
    device_transfer(device, TO_DEVICE, slices->kept, slices->host_kept,
                    sizeof(int) * slices->columns * slices->local_count);
    FOR_EACH_PARITY(parity, &field->space) {
        struct slice_args args = arguments_for(slices, field, parity);
        field_launch(field, &kernels[device->target]->clear_slices, &args.launch, columns, NULL);
        field_count_work(field, columns, 2 * SPINOR, 2 * column_bytes(field));
    }
}
