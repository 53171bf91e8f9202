#include "lib/fields/transfer.h"

#include "lib/fields/algebra.h"
#include "lib/fields/transfer_kernels.h"

DOUBLE_KERNEL_DIRECTORY(kernels, transfer_kernels);

static void run(const struct kernel *kernel, const struct field *field, struct transfer_args *args,
                const struct columns *columns)
{
    for (int parity = 0; parity < 2; parity++) {
        args->field = view_of(field, parity);
        args->site = layout_stencil(field->space.layout, DOUBLE)->site[parity];
        args->parity = parity;
        args->site_records = field->space.site_records;
        if (plain_holds(&args->layout, parity))
            field_launch(field, kernel, &args->launch, columns, NULL);
    }
}

static const struct kernel *kernel_for(const struct field *field, enum copy_direction direction)
{
    const struct transfer_kernels *table = kernels[field_target(field)];
    return entry_for(field, direction == TO_DEVICE ? table->gather : table->scatter);
}

static void transfer_directly(const struct field *field, void *const *arrays, int count,
                              const struct plain_layout *layout, enum copy_direction direction)
{
    struct device *device = field_device(field);
    const struct columns columns = first_columns(count);
    struct transfer_args args = {.layout = *layout};
    FOR_EACH_COLUMN(c, &columns)
        args.plain[c] = device->dry ? NULL : arrays[c];
    run(kernel_for(field, direction), field, &args, &columns);
    device_wait(device, COMPUTE_STREAM);
}

/* Between a GPU and arrays on the host, one column at a time. */
static void transfer_through_buffer(const struct field *field, void *const *arrays, int count,
                                    const struct plain_layout *layout, enum copy_direction direction)
{
    struct device *device = field_device(field);
    struct pool scratch = {.device = device};
    const size_t bytes = plain_span(layout);
    /* Gaps between the records must come back as they were. */
    const bool has_gaps = layout->stride > plain_record_bytes(layout);
    void *buffer = pool_take(&scratch, DEVICE_MEMORY, bytes);
    struct transfer_args args = {.layout = *layout};
    for (int c = 0; c < count && !device->dry; c++) {
        const struct columns only_c = {.count = 1, .index = {(unsigned char)c}};
        args.plain[c] = buffer;
        if (direction == TO_DEVICE || has_gaps)
            device_transfer(device, TO_DEVICE, buffer, arrays[c], bytes);
        run(kernel_for(field, direction), field, &args, &only_c);
        if (direction == TO_HOST)
            device_transfer(device, TO_HOST, arrays[c], buffer, bytes);
    }
    pool_release(&scratch);
}

static int transfer(const struct field *field, void *const *arrays, int count,
                    const struct plain_layout *given, enum copy_direction direction)
{
    const struct device *device = field_device(field);
    const struct plain_layout packed = {.order = LEXICOGRAPHIC,
                                        .volume = field->space.layout->geometry.volume,
                                        .numbers = 2 * site_numbers(&field->space),
                                        .stride = sizeof(double[2]) * site_numbers(&field->space)};
    const struct plain_layout *layout = given ? given : &packed;
    const bool kernels_reach_arrays = !device_is_gpu(device) || layout->on_gpu;
    if (kernels_reach_arrays)
        transfer_directly(field, arrays, count, layout, direction);
    else
        transfer_through_buffer(field, arrays, count, layout, direction);
    return device->status->code;
}

int field_import(struct field *field, const void *const *arrays, int count, const struct plain_layout *layout)
{
    const struct columns columns = first_columns(count);
    for (int parity = 0; layout && parity < 2; parity++) {
        struct field part = field_on(field, parity);
        if (!plain_holds(layout, parity))
            field_zero(&part, &columns);
    }
    return transfer(field, (void *const *)arrays, count, layout, TO_DEVICE);
}

int field_export(void *const *arrays, const struct field *field, int count, const struct plain_layout *layout)
{
    return transfer(field, arrays, count, layout, TO_HOST);
}
