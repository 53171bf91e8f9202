#include "api/arrays.h"

_Static_assert(QV_EVEN_ODD == (int)EVEN_THEN_ODD && QV_EVEN_SITES == (int)EVEN_ONLY &&
                   QV_ODD_SITES == (int)ODD_ONLY,
               "public and private orders are the same numbers");

static bool check_layout(qv_context *context, const qv_layout *layout, const struct array_kind *kind)
{
    const bool has_all_sites = layout->order == QV_LEXICOGRAPHIC || layout->order == QV_EVEN_ODD;
    const bool has_one_parity = layout->order == QV_EVEN_SITES || layout->order == QV_ODD_SITES;
    const qv_precision precision = layout->precision;
    return require(context, has_all_sites || has_one_parity, "the order of sites is unknown") &&
           require(context, has_all_sites || kind->may_have_one_parity,
                   "links and site terms need all sites") &&
           require(context,
                   precision == QV_PRECISION_AUTO || precision == QV_DOUBLE || precision == QV_SINGLE,
                   "arrays must be in double or single precision") &&
           require(context, layout->memory == QV_HOST || layout->memory == QV_DEVICE,
                   "the kind of memory is unknown");
}

static bool take_layout(qv_context *context, struct plain_layout *layout, const qv_layout *given,
                        const struct array_kind *kind)
{
    enum { MAX_STRIDE = 1 << 20 };
    qv_layout own = QV_LAYOUT_INIT;
    if (given && !take_struct(context, &own, sizeof own, given, "qv_layout"))
        return false;
    if (!check_layout(context, &own, kind))
        return false;
    *layout = (struct plain_layout){.order = (enum site_order)own.order,
                                    .single = own.precision == QV_SINGLE,
                                    .on_gpu = own.memory == QV_DEVICE,
                                    .volume = context->core.domain.geometry.volume,
                                    .numbers = kind->numbers};
    layout->stride = own.stride ? own.stride : plain_record_bytes(layout);
    return require(context, layout->stride >= plain_record_bytes(layout) && layout->stride <= MAX_STRIDE,
                   "the stride must be 0, or from the size of a site's record to 1 MiB");
}

/* What is wrong with an array, or NULL. */
static const char *fault_of(const void *array, const struct plain_layout *layout, struct device *device)
{
    const size_t number_bytes = layout->single ? sizeof(float) : sizeof(double);
    if (!array)
        return "NULL";
    if ((uintptr_t)array % number_bytes != 0 || layout->stride % number_bytes != 0)
        return "not aligned for its numbers, or its stride is not";
    if (!device_can_use(device, array, layout->on_gpu ? DEVICE_MEMORY : HOST_MEMORY))
        return layout->on_gpu ? "not on a GPU that this context uses"
                              : "on a GPU, but its layout says QV_HOST";
    return NULL;
}

bool take_arrays(qv_context *context, struct plain_layout *layout, const qv_layout *given,
                 const struct array_kind *kind, const void *const *arrays, int count)
{
    struct device *device = &context->core.domain.device;
    take_layout(context, layout, given, kind);
    for (int n = 0; n < count && !device_skips_work(device); n++) {
        const char *fault = fault_of(arrays ? arrays[n] : NULL, layout, device);
        if (fault)
            status_fail(&context->core.status, BAD_INPUT, "array %d of the %s is %s", n, kind->name, fault);
    }
    return !context->core.status.code;
}
