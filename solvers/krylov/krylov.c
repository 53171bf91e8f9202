#include "solvers/krylov/krylov.h"

KERNEL_DIRECTORY(kernels, krylov_kernels);

/* Falls of the residual from its largest value. The first makes an update due; the second nears the accuracy
 * of 16 bits, and cannot wait for the batch. */
#define DUE_FALL 0.1
#define URGENT_FALL 0.002

/* A residual that never falls is still checked this often. */
enum { LONGEST_RUN = 25 * UPDATE_PERIOD, LONGEST_PATIENT_RUN = 5 * LONGEST_RUN };

void krylov_create(struct krylov *krylov, struct pool *pool, const struct krylov_method *method,
                   const struct dirac *dirac, int parity, enum form form, int max_columns)
{
    krylov->method = method;
    krylov->domain = dirac->domain;
    schur_create(&krylov->schur, pool, dirac, parity, form, max_columns);
    for (int part = 0; part < schur_parts(&krylov->schur); part++) {
        krylov->x[part] = spinor_field_create(pool, dirac->layout,
                                              dirac->precision == DOUBLE ? DOUBLE : SINGLE, max_columns);
        struct field *vectors[] = {krylov->r, krylov->p, krylov->v, krylov->t};
        for (int i = 0; i < COUNT_OF(vectors); i++)
            vectors[i][part] = operand_create(pool, dirac, max_columns);
    }
    if (method->uses_shadow) {
        krylov->shadow = spinor_field_create(pool, dirac->layout, dirac->precision, 1);
        /* A point source is a poor shadow vector: the residual soon vanishes on its site. */
        field_noise(&krylov->shadow, parity, &(struct columns){1, {0}});
    } else { /* krylov_resume reads p, also before there is a direction */
        const struct columns all = first_columns(max_columns);
        schur_combine(&krylov->schur, (struct combination){.out = krylov->p}, &all);
    }
}

void krylov_destroy(struct krylov *krylov)
{
    schur_destroy(&krylov->schur);
}

int krylov_resume(struct krylov *krylov, const double *reduction, const struct columns *columns)
{
    struct sums sums = {0};
    const struct field *probe = krylov->method->uses_shadow ? &krylov->shadow : krylov->p;
    schur_combine(&krylov->schur, (struct combination){.x = krylov->r, .probe = probe, .sums = &sums},
                  columns);
    if (domain_sum(krylov->domain, &sums, 1))
        return krylov->domain->status->code;

    double complex a[MAX_COLUMNS], b[MAX_COLUMNS];
    struct columns restarting = {0}, continuing = {0};
    FOR_EACH_COLUMN(c, columns) {
        struct krylov_column *column = &krylov->column[c];
        const double norm2 = sums.of[c][SUM_NORM2];
        column->restarts |= !(norm2 < 4 * column->norm2);
        column->norm2 = column->max_norm2 = norm2;
        column->goal_norm2 = norm2 * reduction[c] * reduction[c];
        column->steps = 0;
        column->paused = false;
        krylov->method->redirect(column, complex_sum(&sums, c, SUM_PROBE), &a[c], &b[c]);
        column->restarts |= !is_finite(a[c]) || !is_finite(b[c]);
        columns_add(column->restarts ? &restarting : &continuing, c);
    }
    schur_combine(&krylov->schur, (struct combination){krylov->p, .x = krylov->r}, &restarting);
    schur_combine(&krylov->schur, (struct combination){krylov->p, a, b, krylov->r, .y = krylov->p},
                  &continuing);
    return SUCCESS;
}

void krylov_break_down(struct krylov_column *column)
{
    column->paused = column->restarts = true;
}

static bool is_due(const struct krylov_column *column)
{
    const double fall = sqrt(column->norm2 / column->max_norm2);
    if (column->norm2 <= column->goal_norm2 || fall < URGENT_FALL)
        return true;
    if (column->is_patient)
        return column->steps >= LONGEST_PATIENT_RUN;
    return (column->steps % UPDATE_PERIOD == 0 && fall < DUE_FALL) || column->steps >= LONGEST_RUN;
}

void advance_vectors(struct advance_args *args, const struct field *x, const struct field *r,
                     const struct field *p, const struct columns *columns)
{
    const bool stabilised = args->t.data != NULL;
    args->x = x->view;
    args->r = r->view;
    args->p = p->view;
    field_launch(p, &kernels[p->precision][field_target(p)]->advance, &args->launch, columns, NULL);
    field_count_work(p, columns, SPINOR * (stabilised ? 40 : 8),
                     2 * column_bytes(x) + (stabilised ? 6 : 3) * column_bytes(p));
}

void krylov_advance(struct krylov *krylov, const struct advance *advance)
{
    const struct columns *columns = &advance->columns;
    const bool stabilised = krylov->method->uses_shadow;
    struct advance_args args = {.t = view_of(stabilised ? krylov->t : NULL),
                                .v = view_of(stabilised ? krylov->v : NULL)};
    double complex beta[MAX_COLUMNS];
    FOR_EACH_COLUMN(c, columns) {
        struct krylov_column *column = &krylov->column[c];
        column->steps++;
        column->max_norm2 = fmax(column->max_norm2, column->norm2);
        column->restarts = !is_finite(column->beta);
        column->paused = column->restarts || is_due(column);
        beta[c] = column->paused ? 1 : column->beta;
        args.renewal[c] = !column->paused;
    }
    set_coefficients(args.alpha, advance->alpha, columns);
    set_coefficients(args.omega, advance->omega, columns);
    set_coefficients(args.beta, beta, columns);
    for (int part = 0; part < schur_parts(&krylov->schur); part++)
        advance_vectors(&args, &krylov->x[part], &krylov->r[part], &krylov->p[part], columns);
}
