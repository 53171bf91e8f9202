#include "lib/fields/basis.h"

NARROW_KERNEL_DIRECTORY(directory, basis_kernels);

static const struct basis_kernels *kernels_for(const struct field *field)
{
    return directory[field->precision][field_target(field)];
}

void basis_project(struct sums *products, const struct field *basis, int count, const struct field *w,
                   const struct columns *columns)
{
    for (int set = 0; set < PRODUCT_SETS(count); set++) {
        products[set] = (struct sums){0};
        FOR_EACH_PARITY(parity, &w->space) {
            struct products_args args = {.w = view_of(w, parity)};
            for (int i = set * PRODUCTS_AT_ONCE; i < count && args.count < PRODUCTS_AT_ONCE; i++)
                args.basis[args.count++] = view_of(&basis[i], parity);
            field_launch(w, &kernels_for(w)->products, &args.launch, columns, &products[set]);
            field_count_work(w, columns, 8 * w->space.record * args.count,
                             (args.count + 1) * column_bytes(w));
        }
    }
}

static void add_term(struct terms_args *args, struct view term, const double complex *weights,
                     const struct columns *columns)
{
    args->terms[args->count] = term;
    set_coefficients(args->coefficients[args->count], weights, columns);
    args->count++;
}

/* A launch takes a few terms. From the second on, the first of them is the result so far. */
static void add_on(const struct expansion *e, int parity, const struct columns *columns)
{
    double complex keep[MAX_COLUMNS];
    struct terms_args args = {.out = view_of(e->out, parity)};
    if (e->keep) {
        FOR_EACH_COLUMN(c, columns)
            keep[c] = e->keep[c];
        add_term(&args, args.out, keep, columns);
    }
    for (int done = 0;;) {
        for (; done < e->count && args.count < TERMS_AT_ONCE; done++)
            add_term(&args, view_of(&e->basis[done], parity), e->weights[done], columns);
        const bool is_last = done == e->count;
        field_launch(e->out, &kernels_for(e->out)->terms, &args.launch, columns, is_last ? e->sums : NULL);
        field_count_work(e->out, columns, 8 * e->out->space.record * args.count,
                         (args.count + 1) * column_bytes(e->out));
        if (is_last)
            return;
        args.count = 0;
        add_term(&args, args.out, NULL, columns);
    }
}

void basis_add(const struct expansion *expansion, const struct columns *columns)
{
    FOR_EACH_PARITY(parity, &expansion->out->space)
        add_on(expansion, parity, columns);
}
