#include "lib/fields/slices.h"

#include <assert.h>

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
    slices->host_parts =
        pool_take(pool, PINNED_MEMORY, MAX_SLICED_PARITIES * rows * sizeof(double[SLICE_PARTS]));
    slices->kept = pool_take(pool, DEVICE_MEMORY, rows * sizeof(int));
    slices->host_kept = pool_take(pool, HOST_MEMORY, rows * sizeof(int));
}

static struct slice_args arguments_for(const struct slices *slices, const struct field *field, int parity)
{
    const struct geometry *geometry = &slices->layout->geometry;
    return (struct slice_args){.field = view_of(field, parity),
                               .site = layout_stencil(slices->layout, DOUBLE)->site[parity],
                               .site_records = field->space.site_records,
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

static double *host_parts_of(const struct slices *slices, int table, int column)
{
    return slices->host_parts +
           ((size_t)table * slices->columns + column) * slices->local_count * SLICE_PARTS;
}

/* Queues the copy of the listed columns' parts, with one copy for each run. */
static void fetch_parts(const struct slices *slices, int table, const struct columns *columns)
{
    const size_t per_column = (size_t)slices->local_count * SLICE_PARTS;
    for (int slot = 0; slot < columns->count; slot += run_from(columns, slot)) {
        const int first = columns->index[slot], run = run_from(columns, slot);
        device_copy(slices->layout->pool.device, COMPUTE_STREAM, TO_HOST, host_parts_of(slices, table, first),
                    slices->parts + first * per_column, run * per_column * sizeof(double));
    }
}

static void queue_parts(const struct slices *slices, int table, const double *factor,
                        const struct field *field, int parity, const struct columns *columns)
{
    struct device *device = field_device(field);
    struct slice_args args = arguments_for(slices, field, parity);
    FOR_EACH_COLUMN(c, columns)
        args.factor[c] = factor ? factor[c] : 1;

    /* squares[site] = |factor field(site)|^2 */
    field_launch_by_site(field, entry_for(field, kernels[device->target]->square_sites), &args.launch,
                         columns);
    field_count_work(field, columns, 6 * field->space.record, column_bytes(field));

    /* parts[n] = the sum over a slice's sites n, n + SLICE_PARTS, ... */
    args.launch = (struct launch){.count = slices->local_count * SLICE_PARTS, .columns = *columns};
    device_launch(device, &kernels[device->target]->add_squares, &args.launch,
                  &(struct launch_options){.precision = DOUBLE, .chunk_items = SLICE_PARTS});
    fetch_parts(slices, table, columns);
}

static void add_parts(const struct slices *slices, int table, double *squares, const struct columns *columns)
{
    FOR_EACH_COLUMN(c, columns) {
        const double *part = host_parts_of(slices, table, c);
        for (int t = slices->first; t < slices->first + slices->local_count; t++)
            for (int n = 0; n < SLICE_PARTS; n++)
                squares[c * slices->count + t] += *part++;
    }
}

void slices_add_squares(const struct slices *slices, const struct sliced_field *fields, int count,
                        const double *factor, const struct columns *columns)
{
    struct device *device = slices->layout->pool.device;
    double *squares[MAX_SLICED_PARITIES];
    int tables = 0;
    if (device_skips_work(device))
        return;
    for (const struct sliced_field *sliced = fields; sliced < fields + count; sliced++) {
        FOR_EACH_PARITY(parity, &sliced->field.space) {
            assert(tables < MAX_SLICED_PARITIES);
            queue_parts(slices, tables, factor, &sliced->field, parity, columns);
            squares[tables++] = sliced->squares;
        }
    }
    device_wait(device, COMPUTE_STREAM);
    for (int table = 0; table < tables && !device->status->code; table++)
        add_parts(slices, table, squares[table], columns);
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
        field_launch_by_site(field, entry_for(field, kernels[device->target]->clear_slices), &args.launch,
                             columns);
        field_count_work(field, columns, 2 * field->space.record, 2 * column_bytes(field));
    }
}
