/* For kernel files in double precision: the field strength, from the clover leaves around a site. */
#ifndef DSLASH_WILSON_FIELD_STRENGTH_H
#define DSLASH_WILSON_FIELD_STRENGTH_H
#include "lib/fields/gauge_links.h"

/* The plaquette that leaves x by a step of `a` along mu, and then turns by a step of `b` along nu. */
INLINE colour_matrix clover_leaf(const struct gauge *gauge, struct gauge_site x, int mu, int a, int nu, int b)
{
    const colour_matrix one_way =
        matrix_mul(load_step(gauge, x, mu, a), load_step(gauge, gauge_step(x, mu, a), nu, b));
    const colour_matrix other_way =
        matrix_mul(load_step(gauge, x, nu, b), load_step(gauge, gauge_step(x, nu, b), mu, a));
    return matrix_mul(one_way, matrix_adjoint(other_way));
}

/* F = (Q - Q^+) / 8, where Q is the sum of the four leaves. One that turns the other way counts with the
 * opposite sign. Each also has the weights of the two directions in which it extends. */
INLINE colour_matrix field_strength(const struct gauge *gauge, struct gauge_site x, int mu, int nu,
                                    const real weight[DIRECTIONS])
{
    colour_matrix q = matrix_diagonal(0);
    NO_UNROLL
    for (int second = 2 * nu; second <= 2 * nu + 1; second++) {
        NO_UNROLL
        for (int first = 2 * mu; first <= 2 * mu + 1; first++) {
            const int a = sign_of(first), b = sign_of(second);
            q = matrix_combine(splat(1), q, (scalar)(a * b) * weight[first] * weight[second],
                               clover_leaf(gauge, x, mu, a, nu, b));
        }
    }
    return matrix_combine(splat(0.125), q, splat(-0.125), matrix_adjoint(q));
}

#endif
