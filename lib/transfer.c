#include "lib/transfer.h"

#include "lib/transfer_kernels.h"

DECLARE_KERNELS(transfer_kernels, double);
static const struct transfer_kernels *const kernels[TARGETS] = KERNELS_BY_TARGET(transfer_kernels, double);

static void run(const struct kernel *kernel, const struct field field[2], struct transfer_args *args,
                const struct columns *columns)
{
    for (int parity = 0; parity < 2; parity++) {
        args->field = field[parity].view;
        args->site = layout_stencil(field->layout, DOUBLE)->site[parity];
        field_launch(&field[parity], kernel, &args->launch, columns, NULL);
    }
}

/* A CPU works on the arrays themselves. A GPU passes them one by one through a buffer of its own. */
static int transfer(const struct field field[2], double *const *arrays, int count,
                    enum copy_direction direction)
{
    struct device *device = field->layout->pool.device;
    const struct transfer_kernels *table = kernels[device->target];
    const struct kernel *kernel = direction == TO_DEVICE ? &table->gather : &table->scatter;
    struct transfer_args args = {0};
    if (device->target != TARGET_CUDA) {
        const struct columns columns = first_columns(count);
        FOR_EACH_COLUMN(c, &columns)
            args.plain[c] = arrays[c];
        run(kernel, field, &args, &columns);
        return device->status->code;
    }

    struct pool scratch = {.device = device};
    const size_t bytes = 2 * (size_t)column_bytes(field);
    double *buffer = pool_take(&scratch, DEVICE_MEMORY, bytes);
    for (int c = 0; c < count; c++) {
        args.plain[c] = buffer;
        if (direction == TO_DEVICE)
            device_transfer(device, TO_DEVICE, buffer, arrays[c], bytes);
        run(kernel, field, &args, &(struct columns){1, {(unsigned char)c}});
        if (direction == TO_HOST)
            device_transfer(device, TO_HOST, arrays[c], buffer, bytes);
    }
    pool_release(&scratch);
    return device->status->code;
}

int field_import(struct field field[2], const double *const *arrays, int count)
{
    return transfer(field, (double *const *)arrays, count, TO_DEVICE);
}

int field_export(double *const *arrays, const struct field field[2], int count)
{
    return transfer(field, arrays, count, TO_HOST);
}
