#include "physics/contractions/three_point/sequential_source.h"

#include "physics/contractions/spin_matrix.h"

DOUBLE_KERNEL_DIRECTORY(directory, sequential_kernels);

/* g5 Gamma(n)^+ g5. Of k gamma matrices, reversing the order takes k (k - 1) / 2 swaps, and g5 another k. */
static spin_matrix meson_matrix(int n)
{
    const int k = __builtin_popcount(n), swaps = k * (k + 1) / 2;
    return spin_gamma(swaps % 2 ? -1 : 1, n);
}

/* The source enters the correlator as its adjoint, so it has the opposite momentum. */
static struct sequential_args arguments_for(const struct hadron_sink *sink, const struct geometry *geometry)
{
    struct sequential_args args = {.geometry = *geometry,
                                   .direction = sink->frame.direction,
                                   .slice = sink->slice,
                                   .origin = {XYZT(sink->frame.origin)},
                                   .sign = sink->sign,
                                   .left = meson_matrix(sink->hadron.gamma),
                                   .ends_in_gamma5 = sink->hadron.has_pion_source};
    for (int axis = 0; axis < 3; axis++) {
        const int mu = axis < args.direction ? axis : axis + 1;
        args.momentum[mu] = -sink->momentum[axis] % geometry->global[mu];
    }
    return args;
}

static void upload_terms(struct sequential_args *args, struct pool *pool, const struct hadron *baryon)
{
    const size_t room = sizeof(struct diquark_term[MAX_DIQUARK_TERMS]);
    struct diquark_term *terms = pool_take(pool, HOST_MEMORY, room);
    struct diquark_term *on_device = pool_take(pool, DEVICE_MEMORY, room);
    if (device_skips_work(pool->device))
        return;
    list_diquark_terms(terms, args->first_term, baryon);
    device_transfer(pool->device, TO_DEVICE, on_device, terms, args->first_term[SPIN_PAIRS] * sizeof *terms);
    args->terms = on_device;
}

int make_sequential_source(struct field *out, const struct hadron_sink *sink, const struct field *first,
                           const struct field *second, struct domain *domain)
{
    const struct sequential_kernels *kernels = directory[domain->device.target];
    const struct columns all = first_columns(SPINOR);
    const bool is_meson = sink->hadron.kind == MESON_HADRON;
    struct pool scratch = {.device = &domain->device};
    struct sequential_args args = arguments_for(sink, &domain->geometry);
    if (!is_meson)
        upload_terms(&args, &scratch, &sink->hadron);
    for (int parity = 0; parity < 2 && !device_skips_work(&domain->device); parity++) {
        args.out = view_of(out, parity);
        args.first = view_of(first, parity);
        args.second = view_of(second, parity);
        args.site = layout_stencil(out->space.layout, DOUBLE)->site[parity];
        field_launch(out, is_meson ? &kernels->meson : &kernels->baryon, &args.launch, &all, NULL);
    }
    pool_release(&scratch);
    return comm_agree(&domain->comm);
}
