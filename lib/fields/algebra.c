#include "lib/fields/algebra.h"

#include <assert.h>

KERNEL_DIRECTORY(kernels, algebra_kernels);

static const struct algebra_kernels *kernels_for(const struct field *field)
{
    return kernels[field->precision][field_target(field)];
}

/* NULL gives ones. */
static void set_coefficients(dcomplex *to, const double complex *from, const struct columns *columns)
{
    FOR_EACH_COLUMN(c, columns)
        to[c] = from ? dcomplex_of(creal(from[c]), cimag(from[c])) : dcomplex_of(1, 0);
}

static void count_combination(const struct field *model, const struct combination *c,
                              const struct columns *columns)
{
    const int number_flops = (c->a ? 6 : 0) + (c->b || c->weights ? 6 : 0) + (c->y ? 2 : 0) +
                             (c->sums ? 4 : 0) + (c->probe ? 8 : 0);
    const double probe_bytes = c->probe && field_columns(c->probe) > 1 ? column_bytes(c->probe) : 0;
    field_count_work(model, columns, model->space.record * number_flops,
                     column_bytes(c->out) + column_bytes(c->x) + column_bytes(c->y) + probe_bytes);
}

void field_combine(const struct combination *combination, const struct columns *columns)
{
    const struct combination *c = combination;
    const struct field *model = c->out ? c->out : c->x;
    assert(model);
    struct combine_args args = {.weights = c->weights, .negates_second_half = c->negates_second_half};
    set_coefficients(args.a, c->a, columns);
    set_coefficients(args.b, c->b, columns);
    FOR_EACH_PARITY(parity, &model->space) {
        args.out = view_of(c->out, parity);
        args.x = view_of(c->x, parity);
        args.y = view_of(c->y, parity);
        args.probe = view_of(c->probe, parity);
        const bool is_in_place = args.out.data == args.x.data || args.out.data == args.y.data;
        args.streaming = !is_in_place && outgrows_caches(c->out, columns);
        field_launch(model, entry_for(model, kernels_for(model)->combine), &args.launch, columns, c->sums);
        count_combination(model, c, columns);
    }
}

void field_zero(struct field *field, const struct columns *columns)
{
    field_combine(&(struct combination){.out = field}, columns);
}

void field_copy(struct field *out, const struct field *in, const struct columns *columns)
{
    field_combine(&(struct combination){.out = out, .x = in}, columns);
}

void field_subtract(struct field *out, const struct field *x, const struct field *y,
                    const struct scalars *sums, const struct columns *columns)
{
    double complex minus_one[MAX_COLUMNS];
    FOR_EACH_COLUMN(c, columns)
        minus_one[c] = -1;
    field_combine(&(struct combination){.out = out, .x = x, .b = minus_one, .y = y, .sums = sums}, columns);
}

void field_noise(struct field *field, const struct columns *columns)
{
    const struct layout *layout = field->space.layout;
    FOR_EACH_PARITY(parity, &field->space) {
        struct noise_args args = {.out = view_of(field, parity),
                                  .geometry = layout->geometry,
                                  .site = layout_stencil(layout, field->precision)->site[parity],
                                  .site_records = field->space.site_records};
        field_launch(field, entry_for(field, kernels_for(field)->noise), &args.launch, columns, NULL);
    }
}

/* Each number of the narrow field takes `flops`, and both fields are moved `passes` times. */
static void convert(const struct kernel *kernel, const struct field *wide, const double *factor,
                    const struct field *narrow, int flops, int passes, const struct columns *columns)
{
    struct convert_args args = {.site_records = narrow->space.site_records,
                                .streaming = outgrows_caches(narrow, columns)};
    FOR_EACH_COLUMN(c, columns)
        args.factor[c] = factor ? factor[c] : 1;
    FOR_EACH_PARITY(parity, &narrow->space) {
        args.wide = view_of(wide, parity);
        args.narrow = view_of(narrow, parity);
        field_launch(narrow, kernel, &args.launch, columns, NULL);
        field_count_work(narrow, columns, flops * narrow->space.record,
                         passes * (column_bytes(wide) + column_bytes(narrow)));
    }
}

void field_narrow(struct field *out, const double *factor, const struct field *in,
                  const struct columns *columns)
{
    convert(entry_for(out, kernels_for(out)->narrow), in, factor, out, 2, 1, columns);
}

void field_absorb(struct field *total, const double *factor, struct field *part,
                  const struct columns *columns)
{
    convert(entry_for(part, kernels_for(part)->absorb), total, factor, part, 4, 2, columns);
}
