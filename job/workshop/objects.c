#include "job/workshop/objects.h"

static struct device *device_of(const struct storeroom *storeroom)
{
    return storeroom->layout->pool.device;
}

/* Of one column of quarks on one parity. */
static size_t part_bytes(const struct storeroom *storeroom)
{
    return sizeof(dcomplex) * propagator_shape(storeroom->quarks).record *
           (storeroom->layout->geometry.volume / 2);
}

/* Gives the object its place. Returns whether that is the device, where the caller then takes its memory. */
static bool admit(struct object *object, struct storeroom *storeroom, size_t bytes)
{
    object->storeroom = storeroom;
    object->pool.device = device_of(storeroom);
    object->bytes = (double)bytes;
    object->written = 0;
    object->is_on_host = storeroom->used + object->bytes > storeroom->room;
    storeroom->objects++;
    if (object->is_on_host) {
        storeroom->objects_on_host++;
        object->on_host = pool_take(&object->pool, HOST_MEMORY, bytes);
        return false;
    }
    storeroom->used += object->bytes;
    storeroom->most_used = fmax(storeroom->most_used, storeroom->used);
    return true;
}

void object_create_links(struct object *object, struct storeroom *storeroom)
{
    if (admit(object, storeroom, gauge_bytes(storeroom->layout)))
        object->links = gauge_create(&object->pool, storeroom->layout);
}

void object_create_quarks(struct object *object, struct storeroom *storeroom)
{
    object->quarks.space = propagator_space(storeroom->layout, storeroom->quarks);
    if (admit(object, storeroom, part_bytes(storeroom) * 2 * propagator_shape(storeroom->quarks).columns))
        object->quarks = propagator_of_kind(&object->pool, storeroom->layout, storeroom->quarks);
}

void object_release(struct object *object)
{
    if (object->storeroom && !object->is_on_host)
        object->storeroom->used -= object->bytes;
    object->storeroom = NULL;
    object->is_worth_saving = false;
    pool_release(&object->pool);
}

static void copy(struct device *device, enum copy_direction direction, void *on_device, void *on_host,
                 size_t bytes)
{
    if (direction == TO_DEVICE)
        device_transfer(device, TO_DEVICE, on_device, on_host, bytes);
    else
        device_transfer(device, TO_HOST, on_host, on_device, bytes);
}

static void copy_links(const struct loan *loan, enum copy_direction direction)
{
    const struct object *object = loan->object;
    const size_t bytes = (size_t)object->bytes / 4;
    for (int mu = 0; mu < 4 && !device_skips_work(loan->pool.device); mu++)
        copy(loan->pool.device, direction, loan->links.links[mu].data, object->on_host + mu * bytes, bytes);
}

/* On a GPU, a column's parity is one block. `column` is the object's number for it. */
static void copy_column(const struct loan *loan, int column, enum copy_direction direction)
{
    const size_t bytes = part_bytes(loan->object->storeroom);
    const struct field from_there = field_from_column(&loan->quarks, column - loan->columns.first);
    for (int parity = 0; parity < 2 && !device_skips_work(loan->pool.device); parity++)
        copy(loan->pool.device, direction, view_of(&from_there, parity).data,
             loan->object->on_host + (2 * column + parity) * bytes, bytes);
}

struct loan borrow_links(struct object *object)
{
    struct loan loan = {.links = object->links, .object = object, .pool = {.device = object->pool.device}};
    if (!object->is_on_host)
        return loan;
    loan.links = gauge_create(&loan.pool, object->storeroom->layout);
    if (object->written)
        copy_links(&loan, TO_DEVICE);
    return loan;
}

struct loan borrow_quarks(struct object *object, struct column_range columns)
{
    if (columns.count == ALL_COLUMNS.count)
        columns.count = shape_of(&object->quarks).columns;
    struct loan loan = {.object = object, .columns = columns, .pool = {.device = object->pool.device}};
    if (!object->is_on_host) {
        loan.quarks = field_from_column(&object->quarks, columns.first);
        return loan;
    }
    loan.quarks = field_of_zeros(&loan.pool, object->quarks.space, DOUBLE, columns.count);
    for (int column = columns.first; column < columns.first + columns.count; column++)
        if (object->written >> column & 1)
            copy_column(&loan, column, TO_DEVICE);
    return loan;
}

void end_loan(struct loan *loan)
{
    pool_release(&loan->pool);
}

void end_loan_with_changes(struct loan *loan)
{
    struct object *object = loan->object;
    const struct column_range columns = loan->columns;
    if (object->is_on_host && !columns.count) {
        copy_links(loan, TO_HOST);
        object->written = 1;
    }
    for (int column = columns.first; object->is_on_host && column < columns.first + columns.count; column++) {
        copy_column(loan, column, TO_HOST);
        object->written |= 1U << column;
    }
    end_loan(loan);
}
