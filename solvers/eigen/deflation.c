#include "solvers/eigen/deflation.h"

#include <float.h>

/* CG's iterations go with the root of the condition number, which must fall at least by this factor. */
#define LEAST_GAIN 1.5

/* A pair whose residual is so many times its value would only magnify its own error. */
#define USELESS_RESIDUAL 1e3

static int count_of(const struct deflation *deflation)
{
    return deflation->eigenspace->vectors.length;
}

static struct vector_range all_vectors(const struct deflation *deflation)
{
    return (struct vector_range){.basis = &deflation->eigenspace->vectors, .count = count_of(deflation)};
}

struct deflation *deflation_of(struct pool *pool, const struct eigenspace *eigenspace,
                               const struct fermion *exact, int max_columns)
{
    const size_t matrix_bytes = sizeof(double complex) * eigenspace->vectors.length * max_columns;
    const struct deflation made = {.eigenspace = eigenspace,
                                   .offset = eigenvalue_offset(exact),
                                   .work = field_like(pool, &eigenspace->vectors.head, max_columns),
                                   .room = basis_room_create(pool, &eigenspace->vectors, max_columns, false),
                                   .products = pool_take(pool, HOST_MEMORY, matrix_bytes),
                                   .weights = pool_take(pool, HOST_MEMORY, matrix_bytes)};
    struct deflation *deflation = pool_take_object(pool, sizeof *deflation, NULL);
    if (deflation)
        *deflation = made;
    return deflation;
}

bool deflation_helps(const struct deflation *deflation, double shift)
{
    const double *values = deflation->eigenspace->values, added = deflation->offset + shift;
    return values[count_of(deflation) - 1] + added > LEAST_GAIN * (values[0] + added);
}

/* Of a vector as it is kept. */
static double residual_of(const struct eigenspace *eigenspace, int number)
{
    const double rounding = eigenspace->plan.precision == DOUBLE ? DBL_EPSILON : FLT_EPSILON / 4;
    return eigenspace->residuals[number] + rounding * eigenspace->top;
}

double deflation_leak(const struct deflation *deflation)
{
    const struct eigenspace *eigenspace = deflation->eigenspace;
    double leak = 10 * (eigenspace->plan.precision == DOUBLE ? DBL_EPSILON : FLT_EPSILON);
    for (int n = 0; n < count_of(deflation); n++)
        leak = fmax(leak, eigenspace->residuals[n] / eigenspace->top);
    return leak;
}

static int project(struct deflation *deflation, const struct columns *columns)
{
    struct comm *comm = &deflation->eigenspace->domain->comm;
    shared_basis_project(deflation->products, all_vectors(deflation), &deflation->work, columns,
                         &deflation->room);
    comm_sum(comm, (double *)deflation->products, 2 * count_of(deflation) * columns->count);
    return comm_agree(comm);
}

/* work = V (L + shift)^-1 products. With `stride` 0 the first column of products serves all. */
static void divide_and_expand(struct deflation *deflation, int stride, const double *shifts,
                              const struct columns *columns)
{
    const struct eigenspace *eigenspace = deflation->eigenspace;
    const int count = count_of(deflation);
    for (int slot = 0; slot < columns->count; slot++) {
        for (int n = 0; n < count; n++) {
            const double value = eigenspace->values[n] + deflation->offset + shifts[columns->index[slot]];
            const bool is_usable = USELESS_RESIDUAL * value > residual_of(eigenspace, n);
            deflation->weights[slot * count + n] =
                is_usable ? deflation->products[slot * stride + n] / value : 0;
        }
    }
    shared_basis_combine(&deflation->work, all_vectors(deflation), deflation->weights, columns,
                         &deflation->room);
}

int deflation_correct(struct deflation *deflation, const double *shifts, const struct columns *columns)
{
    const int code = project(deflation, columns);
    if (!code)
        divide_and_expand(deflation, count_of(deflation), shifts, columns);
    return code;
}

int deflation_split(struct deflation *deflation, struct field *rest, const struct field *b, double norm)
{
    const struct columns one = first_columns(1);
    field_narrow(&deflation->work, (const double[]){1 / norm}, b, &one);
    const int code = project(deflation, &one);
    shared_basis_combine(&deflation->work, all_vectors(deflation), deflation->products, &one,
                         &deflation->room);
    field_copy(rest, b, &one);
    field_absorb(rest, (const double[]){-norm}, &deflation->work, &one);
    return code;
}

void deflation_add_low_parts(struct deflation *deflation, struct field *x, double norm, const double *shifts,
                             const struct columns *columns)
{
    double factor[MAX_COLUMNS];
    FOR_EACH_COLUMN(c, columns)
        factor[c] = norm;
    divide_and_expand(deflation, 0, shifts, columns);
    field_absorb(x, factor, &deflation->work, columns);
}
