#include "api/arrays.h"

_Static_assert(QV_EVEN_ODD == (int)EVEN_THEN_ODD && QV_EVEN_SITES == (int)EVEN_ONLY &&
                   QV_ODD_SITES == (int)ODD_ONLY,
               "public and private orders are the same numbers");

static bool take_layout(qv_context *context, struct plain_layout *layout, const qv_layout *given,
                        const struct array_kind *kind)
{
    enum { MAX_STRIDE = 1 << 20 };
    qv_layout own = QV_LAYOUT_INIT;
    if ((given && !take_struct(context, &own, sizeof own, given, "qv_layout")) ||
        !require(context, (unsigned)own.order <= QV_ODD_SITES, "the order of sites is unknown") ||
        !require(context, kind->may_be_half || own.order <= QV_EVEN_ODD,
                 "links and site terms need all sites") ||
        !require(context, (unsigned)own.precision <= QV_SINGLE,
                 "arrays must be in double or single precision") ||
        !require(context, (unsigned)own.memory <= QV_DEVICE, "the kind of memory is unknown"))
        return false;
    *layout = (struct plain_layout){(enum site_order)own.order,
                                    own.precision == QV_SINGLE,
                                    own.memory == QV_DEVICE,
                                    context->core.domain.geometry.volume,
                                    kind->numbers,
                                    own.stride};
    layout->stride = own.stride ? own.stride : plain_record_bytes(layout);
    return require(context, layout->stride >= plain_record_bytes(layout) && layout->stride <= MAX_STRIDE,
                   "the stride must be 0, or from the size of a site's record to 1 MiB");
}

bool take_arrays(qv_context *context, struct plain_layout *layout, const qv_layout *given,
                 const struct array_kind *kind, const void *const *arrays, int count)
{
    struct device *device = &context->core.domain.device;
    take_layout(context, layout, given, kind);
    for (int n = 0; n < count && !device_skips_work(device); n++) {
        const char *fault = NULL;
        if (!arrays || !arrays[n])
            fault = "NULL";
        else if (((uintptr_t)arrays[n] | layout->stride) % (layout->single ? sizeof(float) : sizeof(double)))
            fault = "not aligned for its numbers, or its stride is not";
        else if (!device_can_use(device, arrays[n], layout->on_gpu ? DEVICE_MEMORY : HOST_MEMORY))
            fault = layout->on_gpu ? "not on a GPU that this context uses"
                                   : "on a GPU, but its layout says QV_HOST";
        if (fault)
            status_fail(&context->core.status, BAD_INPUT, "array %d of the %s is %s", n, kind->name, fault);
    }
    return !context->core.status.code;
}
