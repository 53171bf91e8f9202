#include "physics/quarks/sources.h"

#include "lib/fields/algebra.h"

DOUBLE_KERNEL_DIRECTORY(directory, source_kernels);

int source_columns(const struct source *source)
{
    if (source->profile != NOISE)
        return SPINOR;
    return (source->noise.by_spin ? 4 : 1) * (source->noise.by_colour ? 3 : 1);
}

/* With the box that the source covers before any smearing. */
static struct source_args arguments_for(const struct source *source, const struct geometry *geometry)
{
    struct source_args args = {.noise = source->noise};
    for (int mu = 0; mu < 4; mu++) {
        const bool is_spread =
            source->profile == NOISE || (source->profile == WALL && mu != source->direction);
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

/* Smearing is blind to spin, so a shell is smeared as one column that holds source colour c in its spin c. */
static void make_shell(struct field *out, const struct source *source, const struct gauge *gauge,
                       struct domain *domain)
{
    const struct source_kernels *kernels = directory[domain->device.target];
    struct pool scratch = {.device = &domain->device};
    struct field point = field_of_zeros(&scratch, out->space, DOUBLE, 1),
                 packed = field_like(&scratch, &point, 1);
    struct source_args args = arguments_for(source, &domain->geometry);
    for (int c = 0; c < 3; c++)
        args.units[0] |= 1U << (3 * c + c);
    launch(&kernels->put_units, args, &point, NULL, first_columns(1));
    smear_quarks(&packed, &point, 1, &source->smearing, gauge, domain);
    launch(&kernels->unpack, args, out, &packed, first_columns(SPINOR));
    pool_release(&scratch);
}

int make_source(struct field *out, const struct source *source, const struct gauge *gauge,
                struct domain *domain)
{
    const struct source_kernels *kernels = directory[domain->device.target];
    struct source_args args = arguments_for(source, &domain->geometry);
    if (source->profile == SHELL) {
        make_shell(out, source, gauge, domain);
    } else if (source->profile == NOISE) {
        launch(&kernels->put_noise, args, out, NULL, first_columns(source_columns(source)));
    } else {
        for (int c = 0; c < SPINOR; c++)
            args.units[c] = 1U << c;
        launch(&kernels->put_units, args, out, NULL, first_columns(SPINOR));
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
