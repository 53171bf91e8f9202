/* Takes the place of lib/device/cuda.c in a build without CUDA. */
#include "lib/device/cuda.h"

static const char *const absence = "this build has no CUDA support";

int cuda_open(struct device *device, int ordinal, int max_items)
{
    (void)ordinal, (void)max_items;
    return status_fail(device->status, BAD_INPUT, "%s", absence);
}

int cuda_device_count(const char **reason)
{
    *reason = absence;
    return 0;
}

struct gpu_identity cuda_identify(int ordinal)
{
    (void)ordinal;
    return (struct gpu_identity){0};
}

bool cuda_select(int ordinal)
{
    (void)ordinal;
    return false;
}

void cuda_deselect(void) {}

double cuda_free_memory(struct device *device)
{
    (void)device;
    return 0;
}

int cuda_ordinal(const struct device *device)
{
    (void)device;
    return -1;
}
