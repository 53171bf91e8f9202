#include "lib/fields/field.h"

#include <assert.h>

static int lanes_of(const struct device *device, enum precision precision)
{
    const int lanes = target_lanes(device->target);
    return precision == DOUBLE && lanes > 1 ? lanes / 2 : lanes;
}

static size_t item_bytes(const struct device *device, enum precision precision, int words)
{
    return word_bytes(precision) * words * lanes_of(device, precision);
}

struct view view_create(struct pool *pool, enum precision precision, int words, int items, int columns)
{
    const size_t bytes = item_bytes(pool->device, precision, words) * items * columns;
    return (struct view){.data = pool_take(pool, DEVICE_MEMORY, bytes), .items = items, .columns = columns};
}

/* `count` fields, one behind the other. Returns the first. */
static struct field allocate(struct pool *pool, struct space space, enum precision precision, int words,
                             int columns, int count, bool must_be_zero)
{
    const int lanes = lanes_of(pool->device, precision);
    const int64_t records = (int64_t)space.layout->geometry.volume / 2 * space.site_records;
    const struct view shape = {.items = (int)((records + lanes - 1) / lanes), .columns = columns};
    struct field field = {.space = space, .precision = precision, .words = words, .part = {shape, shape}};
    const size_t bytes = item_bytes(pool->device, precision, words) * shape.items * columns * count;
    const bool has_spare_lanes = records % lanes != 0;
    FOR_EACH_PARITY(parity, &space)
        field.part[parity].data = must_be_zero || has_spare_lanes ? pool_take_zeroed(pool, bytes)
                                                                  : pool_take(pool, DEVICE_MEMORY, bytes);
    return field;
}

struct field fields_create(struct pool *pool, struct space space, enum precision precision, int columns,
                           int count)
{
    return allocate(pool, space, precision, record_words(precision, space.record), columns, count, false);
}

struct field field_of_words(struct pool *pool, struct space space, enum precision precision, int words,
                            int columns)
{
    return allocate(pool, space, precision, words, columns, 1, false);
}

struct field field_create(struct pool *pool, struct space space, enum precision precision, int columns)
{
    return allocate(pool, space, precision, record_words(precision, space.record), columns, 1, false);
}

struct field field_of_zeros(struct pool *pool, struct space space, enum precision precision, int columns)
{
    return allocate(pool, space, precision, record_words(precision, space.record), columns, 1, true);
}

struct field field_like(struct pool *pool, const struct field *model, int columns)
{
    return allocate(pool, model->space, model->precision, model->words, columns, 1, false);
}

struct field field_on(const struct field *field, enum sites sites)
{
    struct field chosen = *field;
    chosen.space.sites = sites;
    chosen.part[EVEN].data = chosen.part[ODD].data = NULL;
    FOR_EACH_PARITY(parity, &chosen.space)
        chosen.part[parity] = view_of(field, parity);
    return chosen;
}

struct field field_joined(const struct field *even, const struct field *odd)
{

    struct field whole = field_on(odd, ODD_SITES);
    whole.space.sites = ALL_SITES;
    whole.part[EVEN] = view_of(even, EVEN);
    return whole;
}

/* A GPU keeps whole columns one behind the other, and a CPU the columns of each item. */
struct field field_from_column(const struct field *field, int first)
{
    const struct device *device = field_device(field);
    const size_t step =
        item_bytes(device, field->precision, field->words) * (device_is_gpu(device) ? field_items(field) : 1);
    struct field later = *field;
    for (int parity = 0; parity < 2; parity++)
        if (field->part[parity].data)
            later.part[parity].data = (char *)field->part[parity].data + first * step;
    return later;
}

struct view view_of(const struct field *field, int parity)
{
    if (!field)
        return (struct view){0};
    assert(space_holds(&field->space, parity));
    return field->part[parity];
}

double column_bytes(const struct field *field)
{
    if (!field)
        return 0;
    return (double)item_bytes(field_device(field), field->precision, field->words) * field_items(field);
}

bool outgrows_caches(const struct field *field, const struct columns *columns)
{
    enum { CACHED_BYTES_PER_THREAD = 2 << 20 };
    return field && column_bytes(field) * columns->count >
                        (double)CACHED_BYTES_PER_THREAD * field_device(field)->threads;
}

void field_launch(const struct field *field, const struct kernel *kernel, struct launch *arguments,
                  const struct columns *columns, const struct scalars *sums)
{
    *arguments = (struct launch){.count = field_items(field), .columns = *columns};
    device_launch(field_device(field), kernel, arguments,
                  &(struct launch_options){.precision = field->precision, .sums = sums});
}

void field_launch_by_site(const struct field *field, const struct kernel *kernel, struct launch *arguments,
                          const struct columns *columns)
{
    *arguments =
        (struct launch){.count = field_items(field) / field->space.site_records, .columns = *columns};
    device_launch(field_device(field), kernel, arguments,
                  &(struct launch_options){.precision = field->precision});
}

void field_count_work(const struct field *field, const struct columns *columns, int record_flops,
                      double bytes)
{
    struct device *device = field_device(field);
    const double records = (double)lanes_of(device, field->precision) * field_items(field);
    device->done.flops += records * record_flops * columns->count;
    device->done.bytes += bytes * columns->count;
}
