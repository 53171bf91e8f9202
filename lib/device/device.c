#include "lib/device/device.h"

void device_close(struct device *device)
{
    if (device->ops)
        device->ops->close(device);
    device->ops = NULL;
}

bool device_can_use(struct device *device, const void *pointer, enum memory kind)
{
    return device->ops->can_use ? device->dry || device->ops->can_use(device, pointer, kind)
                                : kind == HOST_MEMORY;
}

void device_leave(struct device *device)
{
    if (device->ops && device->ops->leave)
        device->ops->leave(device);
}

void device_allow_sums_over(struct device *device, int items)
{
    if (items <= device->summed_items)
        return;
    device->ops->make_room_for_sums(device, items);
    if (!device->status->code)
        device->summed_items = items;
}

void device_launch(struct device *device, const struct kernel *kernel, struct launch *arguments,
                   const struct launch_options *options)
{
    arguments->summing = options->sums != NULL;
    if (!device_skips_work(device) && arguments->count > 0 && arguments->columns.count > 0)
        device->ops->launch(device, kernel, arguments, options);
}

struct columns columns_where(const struct device *device, const int *flags, const struct columns *columns)
{
    struct columns chosen = *columns;
    if (device_is_gpu(device) || !flags) {
        chosen.gate = flags;
        return chosen;
    }
    chosen.count = 0;
    FOR_EACH_COLUMN(c, columns)
        if (flags[c])
            columns_add(&chosen, c);
    return chosen;
}

void device_clear(struct device *device, void *start, size_t bytes)
{
    if (!device_skips_work(device))
        device->ops->clear(device, start, bytes);
}

void device_copy(struct device *device, enum stream stream, enum copy_direction direction, void *to,
                 const void *from, size_t bytes)
{
    if (!device_skips_work(device) && to != from)
        device->ops->copy(device, stream, direction, to, from, bytes);
}

void device_transfer(struct device *device, enum copy_direction direction, void *to, const void *from,
                     size_t bytes)
{
    if (!device_skips_work(device) && to != from)
        device->ops->transfer(device, direction, to, from, bytes);
    device_wait(device, COMPUTE_STREAM);
}

void device_order(struct device *device, enum stream earlier, enum stream later)
{
    if (device->ops->order && !device_skips_work(device))
        device->ops->order(device, earlier, later);
}

void device_wait(struct device *device, enum stream stream)
{
    if (device->ops->wait && !device->dry)
        device->ops->wait(device, stream);
}

void *device_lend_stream(struct device *device, enum stream stream)
{
    return device->ops->lend_stream(device, stream);
}

void device_begin_run(struct device *device, const struct run_key *key)
{
    if (device->ops->begin_run && !device_skips_work(device))
        device->ops->begin_run(device, key);
}

void device_end_run(struct device *device)
{
    if (device->ops->end_run && !device->dry)
        device->ops->end_run(device);
}

void device_forget_runs(struct device *device)
{
    if (device->ops->forget_runs && !device->dry)
        device->ops->forget_runs(device);
}

void device_poll_watch(struct device *device)
{
    device->ops->poll_watch(device);
}

void device_stall(struct device *device, bool begins)
{
    if (!device_skips_work(device))
        device->ops->clock_stall(device, begins);
}

void device_mark(const struct device *device, const char *range)
{
    if (device->ops->mark)
        device->ops->mark(range);
}

void device_wait_for_all(struct device *device)
{
    if (device_queues_work(device) && !device_skips_work(device))
        device->ops->wait_for_all(device);
}
