#include "dslash/schur.h"

#include <assert.h>

void multiply_by_site_term(struct hopper *hopper, struct field *v, int parity, const struct columns *columns)
{
    hop_apply(hopper, &(struct hop){.parity = parity, .out = v, .x = v, .term = TERM_ON_X, .negated = true},
              columns);
}

/* out = A_p^-1 in, or its adjoint */
static void divide_by_site_term(struct schur *schur, struct field *out, const struct field *in, bool adjoint,
                                const struct columns *columns)
{
    hop_apply(
        schur->hopper,
        &(struct hop){
            .parity = schur->parity, .out = out, .addend = in, .term = INVERSE_ON_SUM, .adjoint = adjoint},
        columns);
}

/* between = A_q^-1 K in, or the same with both adjoints */
static void hop_across(struct schur *schur, const struct field *in, bool adjoint,
                       const struct columns *columns)
{
    hop_apply(schur->hopper,
              &(struct hop){.parity = !schur->parity,
                            .out = &schur->between,
                            .in = in,
                            .term = INVERSE_ON_SUM,
                            .adjoint = adjoint,
                            .is_folded = schur->form == FOLDED},
              columns);
}

static void apply_whole(struct linear *linear, const struct product *product, const struct columns *columns)
{
    const struct schur *schur = (struct schur *)linear;
    assert(!product->probe);
    hop_whole_operator(schur->hopper, product->out, product->in, product->adjoint, product->sums, columns);
}

static void apply_complement(struct linear *linear, const struct product *product,
                             const struct columns *columns)
{
    struct schur *schur = (struct schur *)linear;
    struct hop back = {.parity = schur->parity,
                       .out = product->out,
                       .in = &schur->between,
                       .x = product->in,
                       .probe = product->probe,
                       .negated = true,
                       .adjoint = product->adjoint,
                       .is_folded = schur->form == FOLDED,
                       .sums = product->sums};
    if (schur->form != SYMMETRIC) {
        hop_across(schur, product->in, product->adjoint, columns);
        back.term = TERM_ON_X; /* out = A_p in - K between */
    } else if (!product->adjoint) {
        hop_across(schur, product->in, false, columns);
        back.term = INVERSE_ON_SUM; /* out = in - A_p^-1 K between */
    } else {
        divide_by_site_term(schur, product->out, product->in, true,
                            columns); /* in the adjoint, that comes first */
        hop_across(schur, product->out, true, columns);
        back.term = NO_SITE_TERM; /* out = in - K^+ between */
    }
    hop_apply(schur->hopper, &back, columns);
}

struct schur *schur_of(struct pool *pool, const struct fermion *fermion, enum form form, int parity,
                       int max_columns)
{
    struct hopper *hopper = hopper_of(pool, fermion, max_columns);
    struct schur *schur = pool_take_object(pool, sizeof *schur, NULL);
    if (!schur)
        return NULL;
    *schur = (struct schur){.linear = {.domain = fermion->domain,
                                       .space = space_on(fermion->space, sites_of_form(form, parity)),
                                       .precision = fermion->precision,
                                       .apply = form == WHOLE ? apply_whole : apply_complement,
                                       .is_queued = domain_queues_messages(fermion->domain)},
                            .hopper = hopper,
                            .form = form,
                            .parity = parity};
    if (form != WHOLE)
        schur->between = fermion_field(pool, fermion, !parity, max_columns);
    return schur;
}

struct schur *schur_like(struct pool *pool, const struct schur *model, const struct fermion *fermion)
{
    struct schur *schur = pool_take_object(pool, sizeof *schur, NULL);
    if (!schur)
        return NULL;
    *schur = *model;
    schur->hopper = hopper_of(pool, fermion, field_columns(&model->between));
    return schur->hopper ? schur : NULL;
}

/* out = A_p^-1 (K A_q^-1 K z + r) - subtracted */
static void sweep(struct schur *schur, struct field *out, const struct field *z, const struct field *r,
                  const struct field *subtracted, const struct columns *columns)
{
    if (z)
        hop_across(schur, z, false, columns);
    hop_apply(schur->hopper,
              &(struct hop){.parity = schur->parity,
                            .out = out,
                            .in = z ? &schur->between : NULL,
                            .addend = r,
                            .x = subtracted,
                            .term = INVERSE_ON_SUM},
              columns);
}

void schur_relax(struct schur *schur, struct field *out, const struct field *z, const struct field *r,
                 const struct columns *columns)
{
    sweep(schur, out, z, r, NULL, columns);
}

void schur_symmetric_residual(struct schur *schur, struct field *out, const struct field *z,
                              const struct field *r, const struct columns *columns)
{
    sweep(schur, out, z, r, z, columns);
}

void schur_adopt_residual(struct schur *schur, struct field *residual, const struct columns *columns)
{
    if (schur->form == SYMMETRIC)
        divide_by_site_term(schur, residual, residual, false, columns);
}
