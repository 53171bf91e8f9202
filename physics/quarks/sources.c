#include "physics/quarks/sources.h"

#include "lib/fields/algebra.h"
#include "physics/gauge/chroma_random.h"

DOUBLE_KERNEL_DIRECTORY(directory, source_kernels);

int source_columns(const struct source *source, enum quark_kind kind)
{
    const struct propagator_shape shape = propagator_shape(kind);
    if (source->profile == ZN_NOISE)
        return 1;
    if (source->profile != NOISE)
        return shape.columns;
    return (source->noise.by_spin ? shape.spins : 1) * (source->noise.by_colour ? 3 : 1);
}

/* With the box that the source covers before any smearing. */
static struct source_args arguments_for(const struct source *source, const struct geometry *geometry)
{
    struct source_args args = {.noise = source->noise,
                               .chroma = source->chroma,
                               .chroma_step = chroma_multiplier_power(box_volume(geometry->global) + 1)};
    const bool fills_slice = source->profile == WALL || source->profile == CORNER_WALL ||
                             source->profile == Z2_WALL || source->profile == ZN_NOISE;
    for (int mu = 0; mu < 4; mu++) {
        const bool is_spread =
            source->profile == NOISE || source->profile == VOLUME || (fills_slice && mu != source->direction);
        args.wave[mu] = source->wave[mu];
        args.skips_odd[mu] = source->profile == CORNER_WALL && is_spread;
        args.origin[mu] = source->at[mu];
        args.lower[mu] = is_spread ? 0 : source->at[mu];
        args.upper[mu] = is_spread ? geometry->global[mu] - 1 : source->at[mu];
    }
    if (source->profile == NOISE) {
        args.lower[3] = source->noise.first_slice;
        args.upper[3] = source->noise.last_slice;
    }
    return args;
}

/* `packed` is NULL but for unpacking. */
static void launch(const struct kernel *kernel, struct source_args args, struct field *out,
                   const struct field *packed, struct columns columns)
{
    args.geometry = out->space.layout->geometry;
    for (int parity = 0; parity < 2; parity++) {
        args.out = view_of(out, parity);
        args.packed = view_of(packed, parity);
        args.site = layout_stencil(out->space.layout, DOUBLE)->site[parity];
        field_launch(out, kernel, &args.launch, &columns, NULL);
    }
}

/* Links are blind to spin, so the source is smeared and displaced as one column that holds source colour c in
 * its spin c. */
static void make_covariant(struct field *out, const struct source *source, const struct gauge *gauge,
                           struct domain *domain)
{
    const struct source_kernels *kernels = directory[domain->device.target];
    struct pool scratch = {.device = &domain->device};
    struct field point = field_of_zeros(&scratch, out->space, DOUBLE, 1),
                 packed = field_like(&scratch, &point, 1);
    struct source_args args = arguments_for(source, &domain->geometry);
    for (int c = 0; c < 3; c++)
        args.units[0] |= 1U << (3 * c + c);
    launch(entry_for(&point, kernels->put_units), args, &point, NULL, first_columns(1));
    smear_and_displace(&packed, &point, 1, SOURCE_END, &source->smearing, &source->displacement, gauge,
                       domain);
    launch(&kernels->unpack, args, out, &packed, first_columns(SPINOR));
    pool_release(&scratch);
}

int make_source(struct field *out, const struct source *source, const struct gauge *gauge,
                struct domain *domain)
{
    const struct source_kernels *kernels = directory[domain->device.target];
    const struct columns columns = first_columns(source_columns(source, quark_kind_of(&out->space)));
    struct source_args args = arguments_for(source, &domain->geometry);
    if (is_covariant(source)) {
        make_covariant(out, source, gauge, domain);
    } else if (source->profile == NOISE) {
        launch(entry_for(out, kernels->put_noise), args, out, NULL, columns);
    } else if (source->profile == Z2_WALL) {
        launch(&kernels->put_z2_wall, args, out, NULL, columns);
    } else if (source->profile == ZN_NOISE) {
        launch(&kernels->put_zn_noise, args, out, NULL, columns);
    } else if (is_moving(source->wave)) {
        launch(entry_for(out, kernels->put_wave), args, out, NULL, columns);
    } else {
        FOR_EACH_COLUMN(c, &columns)
            args.units[c] = 1U << c;
        launch(entry_for(out, kernels->put_units), args, out, NULL, columns);
    }
    return comm_agree(&domain->comm);
}

void fill_slices(struct field *out, int column, const dcomplex *on_slices, int direction)
{
    struct columns only = {0};
    columns_add(&only, column);
    launch(&directory[field_target(out)]->fill_slices,
           (struct source_args){.on_slices = on_slices, .direction = direction}, out, NULL, only);
}
