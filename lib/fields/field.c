#include "lib/fields/field.h"

static double lanes_of(const struct field *field)
{
    const double lanes = target_lanes(field_target(field));
    return field->precision == DOUBLE && lanes > 1 ? lanes / 2 : lanes;
}

struct field field_of_items(struct pool *pool, const struct layout *layout, enum precision precision,
                            int words, int items, int columns)
{
    struct field field = {layout, precision, words, {NULL, items, columns}};
    field.view.data = pool_take(pool, DEVICE_MEMORY, (size_t)column_bytes(&field) * columns);
    return field;
}

struct field field_create(struct pool *pool, const struct layout *layout, enum precision precision, int words,
                          int columns)
{
    return field_of_items(pool, layout, precision, words, layout_stencil(layout, precision)->items, columns);
}

struct field field_like(struct pool *pool, const struct field *model, int columns)
{
    return field_of_items(pool, model->layout, model->precision, model->words, model->view.items, columns);
}

struct field field_from_column(const struct field *field, int first)
{
    struct field part = *field;
    const size_t column =
        (size_t)column_bytes(field) / (field_target(field) == TARGET_CUDA ? 1 : field->view.items);
    part.view.data = field->view.data ? (char *)field->view.data + first * column : NULL;
    return part;
}

struct field spinor_field_create(struct pool *pool, const struct layout *layout, enum precision precision,
                                 int columns)
{
    return field_create(pool, layout, precision, record_words(precision, SPINOR), columns);
}

double column_bytes(const struct field *field)
{
    return field ? lanes_of(field) * field->view.items * field->words * (double)word_bytes(field->precision)
                 : 0;
}

bool outgrows_caches(const struct field *field, const struct columns *columns)
{
    enum { CACHED_BYTES_PER_THREAD = 2 << 20 };
    return field && column_bytes(field) * columns->count >
                        (double)CACHED_BYTES_PER_THREAD * field->layout->pool.device->threads;
}

struct view view_of(const struct field *field)
{
    return field ? field->view : (struct view){0};
}

void field_launch(const struct field *field, const struct kernel *kernel, struct launch *arguments,
                  const struct columns *columns, struct sums *sums)
{
    *arguments = (struct launch){.count = field->view.items, .columns = *columns};
    device_launch(field->layout->pool.device, kernel, arguments,
                  &(struct launch_options){.precision = field->precision, .sums = sums});
}

void field_count_work(const struct field *field, const struct columns *columns, int site_flops, double bytes)
{
    struct device *device = field->layout->pool.device;
    device->flops += lanes_of(field) * field->view.items * site_flops * columns->count;
    device->bytes += bytes * columns->count;
}
