#include "lib/fields/window.h"

#include "lib/fields/window_kernels.h"

DOUBLE_KERNEL_DIRECTORY(kernels, window_kernels);

/* A propagator's sites then take 4.5 MiB, and a small lattice's a small part of the field. */
enum { MAX_SITES = 2048, LEAST_EXCERPTS = 8 };

struct window window_create(struct pool *pool, const struct space *space, int max_columns)
{
    const struct layout *layout = space->layout;
    struct device *device = pool->device;
    const int volume = layout->geometry.volume;
    struct window window = {.record = space->record,
                            .max_sites =
                                volume / LEAST_EXCERPTS < MAX_SITES ? volume / LEAST_EXCERPTS : MAX_SITES};
    const size_t bytes = sizeof(dcomplex) * window.record * window.max_sites * max_columns;
    window.numbers = pool_take(pool, PINNED_MEMORY, bytes);
    window.on_device = device_is_gpu(device) ? pool_take(pool, DEVICE_MEMORY, bytes) : window.numbers;
    window.place = pool_take(pool, DEVICE_MEMORY, volume * sizeof(int));

    const struct stencil *stencil = layout_stencil(layout, DOUBLE);
    for (int parity = 0; parity < 2; parity++) {
        struct place_args args = {.launch = {.count = stencil->items, .columns = first_columns(1)},
                                  .site = stencil->site[parity],
                                  .parity = parity,
                                  .place = window.place};
        device_launch(device, &kernels[device->target]->list_places, &args.launch,
                      &(struct launch_options){.precision = DOUBLE});
    }
    return window;
}

static void launch(const struct window *window, const struct field *field, const struct kernel *kernel)
{
    const struct excerpt *excerpt = &window->excerpt;
    const struct field from_first = field_from_column(field, excerpt->first_column);
    struct window_args args = {
        .launch = {.count = excerpt->sites, .columns = first_columns(excerpt->columns)},
        .field = {view_of(&from_first, EVEN), view_of(&from_first, ODD)},
        .place = window->place,
        .first_site = excerpt->first_site,
        .numbers = window->on_device};
    device_launch(field_device(field), kernel, &args.launch, &(struct launch_options){.precision = DOUBLE});
}

static size_t bytes_of(const struct window *window)
{
    return sizeof(dcomplex) * window->record * window->excerpt.sites * window->excerpt.columns;
}

void window_fill(const struct window *window, const struct field *field)
{
    struct device *device = field_device(field);
    launch(window, field, entry_for(field, kernels[device->target]->fill));
    device_copy(device, COMPUTE_STREAM, TO_HOST, window->numbers, window->on_device, bytes_of(window));
    device_wait(device, COMPUTE_STREAM);
}

void window_apply(const struct window *window, struct field *field)
{
    struct device *device = field_device(field);
    device_copy(device, COMPUTE_STREAM, TO_DEVICE, window->on_device, window->numbers, bytes_of(window));
    launch(window, field, entry_for(field, kernels[device->target]->apply));
    device_wait(device, COMPUTE_STREAM);
}
