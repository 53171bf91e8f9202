#include "lib/fields/transfer.h"

#include "lib/fields/algebra.h"
#include "lib/fields/transfer_kernels.h"

DECLARE_KERNELS(transfer_kernels, double);
static const struct transfer_kernels *const kernels[TARGETS] = KERNELS_BY_TARGET(transfer_kernels, double);

static void run(const struct kernel *kernel, const struct field *field, struct transfer_args *args,
                const struct columns *columns)
{
    for (int parity = 0; parity < 2; parity++) {
        args->field = view_of(field, parity);
        args->site = layout_stencil(field->space.layout, DOUBLE)->site[parity];
        args->parity = parity;
        if (plain_holds(&args->layout, parity))
            field_launch(field, kernel, &args->launch, columns, NULL);
    }
}

/* Kernels work on the arrays themselves, but a GPU passes host arrays one by one through a buffer. */
static int transfer(const struct field *field, void *const *arrays, int count,
                    const struct plain_layout *layout, enum copy_direction direction)
{
    struct device *device = field_device(field);
    const struct transfer_kernels *table = kernels[device->target];
    const struct kernel *kernel = direction == TO_DEVICE ? &table->gather : &table->scatter;
    const struct plain_layout packed = {.volume = field->space.layout->geometry.volume,
                                        .numbers = 2 * SPINOR,
                                        .stride = sizeof(double[2 * SPINOR])};
    struct transfer_args args = {.layout = layout ? *layout : packed};
    if (!device_is_gpu(device) || args.layout.on_gpu) {
        const struct columns columns = first_columns(count);
        FOR_EACH_COLUMN(c, &columns)
            args.plain[c] = device->dry ? NULL : arrays[c];
        run(kernel, field, &args, &columns);
        device_wait(device, COMPUTE_STREAM);
        return device->status->code;
    }

    struct pool scratch = {.device = device};
    const size_t bytes = plain_span(&args.layout);
    /* Gaps between the records must come back as they were. */
    const bool has_gaps = args.layout.stride > plain_record_bytes(&args.layout);
    void *buffer = pool_take(&scratch, DEVICE_MEMORY, bytes);
    for (int c = 0; c < count && !device->dry; c++) {
        args.plain[c] = buffer;
        if (direction == TO_DEVICE || has_gaps)
            device_transfer(device, TO_DEVICE, buffer, arrays[c], bytes);
        run(kernel, field, &args, &(struct columns){1, {(unsigned char)c}});
        if (direction == TO_HOST)
            device_transfer(device, TO_HOST, arrays[c], buffer, bytes);
    }
    pool_release(&scratch);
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
