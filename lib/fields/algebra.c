#include "lib/fields/algebra.h"

#include <assert.h>

KERNEL_DIRECTORY(kernels, algebra_kernels);

static const struct algebra_kernels *kernels_for(const struct field *field)
{
    return kernels[field->precision][field_target(field)];
}

void set_coefficients(dcomplex *to, const double complex *from, const struct columns *columns)
{
    FOR_EACH_COLUMN(c, columns)
        to[c] = from ? dcomplex_of(creal(from[c]), cimag(from[c])) : dcomplex_of(1, 0);
}

void field_combine(const struct combination *combination, const struct columns *columns)
{
    const struct combination *c = combination;
    const struct field *model = c->out ? c->out : c->x;
    assert(model);
    struct combine_args args = {.out = view_of(c->out),
                                .x = view_of(c->x),
                                .y = view_of(c->y),
                                .probe = view_of(c->probe),
                                .gamma5 = c->gamma5};
    args.streaming = c->out != c->x && c->out != c->y && outgrows_caches(c->out, columns);
    set_coefficients(args.a, c->a, columns);
    set_coefficients(args.b, c->b, columns);
    field_launch(model, &kernels_for(model)->combine, &args.launch, columns, c->sums);

    const int flops = SPINOR * (6 * !!c->a + 6 * !!c->b + 2 * !!c->y + 4 * !!c->sums + 8 * !!c->probe);
    const double probe_bytes = c->probe && c->probe->view.columns > 1 ? column_bytes(c->probe) : 0;
    field_count_work(model, columns, flops,
                     column_bytes(c->out) + column_bytes(c->x) + column_bytes(c->y) + probe_bytes);
}

void field_zero(struct field *field, const struct columns *columns)
{
    field_combine(&(struct combination){.out = field}, columns);
}

void field_noise(struct field *field, int parity, const struct columns *columns)
{
    struct noise_args args = {.out = field->view,
                              field->layout->geometry,
                              layout_stencil(field->layout, field->precision)->site[parity]};
    field_launch(field, &kernels_for(field)->noise, &args.launch, columns, NULL);
}

static void convert(const struct kernel *kernel, const struct field *wide, const double *factor,
                    const struct field *narrow, const struct columns *columns)
{
    struct convert_args args = {
        .wide = wide->view, .narrow = narrow->view, .streaming = outgrows_caches(narrow, columns)};
    FOR_EACH_COLUMN(c, columns)
        args.factor[c] = factor ? factor[c] : 1;
    field_launch(narrow, kernel, &args.launch, columns, NULL);
}

void field_narrow(struct field *out, const double *factor, const struct field *in,
                  const struct columns *columns)
{
    convert(&kernels_for(out)->narrow, in, factor, out, columns);
    field_count_work(out, columns, 2 * SPINOR, column_bytes(out) + column_bytes(in));
}

void field_absorb(struct field *total, const double *factor, struct field *part,
                  const struct columns *columns)
{
    convert(&kernels_for(part)->absorb, total, factor, part, columns);
    field_count_work(part, columns, 4 * SPINOR, 2 * (column_bytes(total) + column_bytes(part)));
}
