/* Algebra on fields, their shifts, and their sums over slices. */
#include "lib/fields/algebra.h"

#include "api/physics/checks.h"
#include "comms/sums.h"
#include "physics/contractions/spin_matrix.h"
#include "physics/quarks/displacement.h"
#include "physics/quarks/site_matrices.h"

#include <string.h>

#define THE_FIELDS "the fields' kind or width"

static double complex take_number(qv_context *context, const double number[2])
{
    const bool is_finite = number && isfinite(number[0]) && isfinite(number[1]);
    return require(context, is_finite, "a coefficient is NULL, or is not finite") && number
               ? number[0] + I * number[1]
               : 0;
}

qv_status qv_field_combine(qv_field *out, const double a[2], const qv_field *x, const double b[2],
                           const qv_field *y)
{
    qv_context *context = context_of_fields(out, x);
    if (!begin_call(context))
        return QV_BAD_INPUT;
    double complex of_x[MAX_COLUMNS], of_y[MAX_COLUMNS];
    for (int c = 0; c < MAX_COLUMNS; c++) {
        of_x[c] = take_number(context, a);
        of_y[c] = y ? take_number(context, b) : 0;
    }
    const bool fit = require_alike(context, out, x) && (!y || require_alike(context, out, y));
    if (!AGREED_ON(context, "the fields or the coefficients", field_signature(out), creal(*of_x),
                   cimag(*of_x), creal(*of_y), cimag(*of_y)) &&
        fit) {
        const struct columns all = first_columns(width_of(out));
        field_combine(
            &(struct combination){
                .out = &out->field, .a = of_x, .x = &x->field, .b = of_y, .y = y ? &y->field : NULL},
            &all);
    }
    return end_queued_call(context);
}

qv_status qv_field_inner(const qv_field *x, const qv_field *y, double *products)
{
    qv_context *context = context_of_fields(x, y);
    if (!begin_call(context))
        return QV_BAD_INPUT;
    struct domain *domain = &context->core.domain;
    const bool fit = require_alike(context, x, y) && require_place(context, products);
    if (AGREED_ON(context, THE_FIELDS, field_signature(x)) || !fit)
        return end_call(context);
    const struct columns all = first_columns(width_of(x));
    struct sums sums;
    device_allow_sums_over(&domain->device, field_items(&x->field));
    field_combine(&(struct combination){.x = &y->field, .probe = &x->field, .sums = domain_begin_sum(domain)},
                  &all);
    if (!domain_sum(domain, &sums) && has_results(context))
        FOR_EACH_COLUMN(c, &all)
            memcpy(&products[2 * c], &sums.of[c][SUM_PROBE], sizeof(double[2]));
    return end_call(context);
}

qv_status qv_field_copy(qv_field *out, int first_out, const qv_field *in, int first_in, int count)
{
    qv_context *context = context_of_fields(out, in);
    if (!begin_call(context))
        return QV_BAD_INPUT;
    const bool are_inside = count >= 1 && first_out >= 0 && first_in >= 0 &&
                            count <= width_of(out) - first_out && count <= width_of(in) - first_in;
    const bool fit = require_field_pair(context, out, in) && require_same_kind(context, out, in) &&
                     require(context, are_inside, "the fields lack some of the columns to be copied");
    if (!AGREED_ON(context, "the fields or their columns", field_signature(out), first_out, first_in,
                   count) &&
        fit) {
        const struct columns copied = first_columns(count);
        const struct field from = field_from_column(&in->field, first_in);
        struct field to = field_from_column(&out->field, first_out);
        field_copy(&to, &from, &copied);
    }
    return end_queued_call(context);
}

/* Collective. */
static spin_matrix take_spin_matrix(qv_context *context, const double *given)
{
    enum { REALS = sizeof(spin_matrix) / sizeof(double) };
    spin_matrix matrix = spin_gamma(1, 0);
    double reals[REALS];
    memcpy(reals, given ? (const void *)given : &matrix, sizeof reals);
    for (int n = 0; n < REALS; n++)
        require(context, isfinite(reals[n]), "a spin matrix is not finite");
    agreed_on(context, "a spin matrix", reals, REALS);
    memcpy(&matrix, reals, sizeof matrix);
    return matrix;
}

qv_status qv_field_multiply_spins(qv_field *out, const double *left, const qv_field *in, const double *right)
{
    qv_context *context = context_of_fields(out, in);
    if (!begin_call(context))
        return QV_BAD_INPUT;
    const spin_matrix on_sink = take_spin_matrix(context, left), on_source = take_spin_matrix(context, right);
    const bool fit = require_field_pair(context, out, in) && require_alike(context, out, in) &&
                     require_spinors(context, in) && (!right || require_propagator(context, in));
    if (!AGREED_ON(context, THE_FIELDS, field_signature(out)) && fit)
        multiply_spins(&out->field, &on_sink, &in->field, right ? &on_source : NULL);
    return end_queued_call(context);
}

qv_status qv_field_multiply(qv_field *out, const qv_field *propagator, const qv_field *in)
{
    qv_context *context = context_of_fields(out, in);
    if (!begin_call(context))
        return QV_BAD_INPUT;
    const bool fit = require_field_pair(context, out, in) && require_field_pair(context, out, propagator) &&
                     require_alike(context, out, in) && require_propagator(context, propagator) &&
                     require_same_kind(context, propagator, in);
    if (!AGREED_ON(context, THE_FIELDS, field_signature(out)) && fit)
        multiply_at_sites(&out->field, &propagator->field, &in->field);
    return end_queued_call(context);
}

qv_status qv_field_transpose(qv_field *out, const qv_field *propagator, int conjugates)
{
    qv_context *context = context_of_fields(out, propagator);
    if (!begin_call(context))
        return QV_BAD_INPUT;
    const bool fit = require_field_pair(context, out, propagator) &&
                     require_alike(context, out, propagator) && require_propagator(context, out);
    if (!AGREED_ON(context, "the fields, or their conjugation", field_signature(out), !conjugates) && fit)
        transpose_at_sites(&out->field, &propagator->field, conjugates);
    return end_queued_call(context);
}

qv_status qv_field_shift(qv_field *out, const qv_field *in, const qv_gauge *gauge, int mu, int sites)
{
    qv_context *context = context_of_fields(out, in);
    if (!begin_call(context))
        return QV_BAD_INPUT;
    const bool fit =
        require_field_pair(context, out, in) && require_alike(context, out, in) &&
        require_four_dimensions(context, in) && require_links(context, gauge) &&
        require(context, mu >= 0 && mu < 4, "the direction must be from 0 to 3") &&
        require(context, sites >= -MAX_EXTENT && sites <= MAX_EXTENT, "the shift is beyond any lattice");
    if (!AGREED_ON(context, "the fields, the links or the shift", field_signature(out),
                   links_signature(gauge), mu, sites) &&
        fit)
        smear_and_displace(&out->field, &in->field, width_of(in), SINK_END, &(struct gaussian){.steps = 0},
                           &(struct displacement){.direction = mu, .length = sites}, &gauge->links,
                           &context->core.domain);
    return end_queued_call(context);
}

/* Collective. In device memory; NULL after a failure on any rank, and in a dry run. */
static dcomplex *density_of(qv_context *context, struct pool *pool, const qv_field *left,
                            const qv_field *right, const double *results)
{
    const bool fit = require_place(context, results) && require_four_dimensions(context, right) &&
                     (left ? require_alike(context, left, right) : require_propagator(context, right));
    dcomplex *density =
        pool_take(pool, DEVICE_MEMORY, sizeof(dcomplex) * context->core.domain.geometry.volume);
    if (AGREED_ON(context, THE_FIELDS, field_signature(left), field_signature(right)) || !fit)
        return NULL;
    overlap_at_sites(density, left ? &left->field : NULL, &right->field);
    return density;
}

qv_status qv_field_density(const qv_field *left, const qv_field *right, double *density)
{
    qv_context *context = context_of_fields(right, left);
    if (!begin_call(context))
        return QV_BAD_INPUT;
    struct domain *domain = &context->core.domain;
    struct pool scratch = {.device = &domain->device};
    const dcomplex *on_device = density_of(context, &scratch, left, right, density);
    if (on_device)
        device_transfer(&domain->device, TO_HOST, density, on_device,
                        sizeof(dcomplex) * domain->geometry.volume);
    pool_release(&scratch);
    return end_queued_call(context);
}

qv_status qv_field_project(const qv_field *left, const qv_field *right, const qv_projection *projection,
                           double *sums)
{
    qv_context *context = context_of_fields(right, left);
    if (!begin_call(context))
        return QV_BAD_INPUT;
    struct pool scratch = {.device = &context->core.domain.device};
    struct projection chosen;
    struct momenta momenta;
    if (take_projection(context, &chosen, projection)) {
        momenta_of_set(&momenta, &scratch, &chosen.momenta, NULL, &chosen.frame, &context->core.domain);
        dcomplex *density = density_of(context, &scratch, left, right, sums);
        if (density)
            momenta_project(&momenta, (dcomplex *)sums, density, 1);
    }
    pool_release(&scratch);
    return end_queued_call(context);
}
