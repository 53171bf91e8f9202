#include "physics/quarks/site_matrices.h"

DOUBLE_KERNEL_DIRECTORY(directory, matrix_kernels);

void multiply_spins(struct field *out, const spin_matrix *on_sink, const struct field *in,
                    const spin_matrix *on_source)
{
    const struct columns all = first_columns(field_columns(out));
    struct spin_args args = {
        .on_sink = *on_sink, .on_source = on_source ? *on_source : *on_sink, .mixes_columns = on_source};
    FOR_EACH_PARITY(parity, &out->space) {
        args.out = view_of(out, parity);
        args.in = view_of(in, parity);
        field_launch(out, &directory[field_target(out)]->multiply_spins, &args.launch, &all, NULL);
    }
}

static void launch(const struct kernel entries[QUARK_KINDS], struct field *out, const struct field *left,
                   const struct field *right, bool conjugates)
{
    const struct columns all = first_columns(field_columns(out));
    FOR_EACH_PARITY(parity, &out->space) {
        struct matrix_args args = {.out = view_of(out, parity),
                                   .left = view_of(left, parity),
                                   .right = view_of(right, parity),
                                   .conjugates = conjugates};
        field_launch(out, entry_for(out, entries), &args.launch, &all, NULL);
    }
}

void multiply_at_sites(struct field *out, const struct field *square, const struct field *right)
{
    launch(directory[field_target(out)]->multiply, out, square, right, false);
}

void transpose_at_sites(struct field *out, const struct field *square, bool conjugates)
{
    launch(directory[field_target(out)]->transpose, out, square, NULL, conjugates);
}

void overlap_at_sites(dcomplex *density, const struct field *left, const struct field *right)
{
    const struct columns one = first_columns(1);
    struct overlap_args args = {.out = {.values = density, .channels = 1}, .columns = field_columns(right)};
    FOR_EACH_PARITY(parity, &right->space) {
        args.out.site = layout_stencil(right->space.layout, DOUBLE)->site[parity];
        args.left = view_of(left, parity);
        args.right = view_of(right, parity);
        field_launch(right, entry_for(right, directory[field_target(right)]->overlap), &args.launch, &one,
                     NULL);
    }
}
