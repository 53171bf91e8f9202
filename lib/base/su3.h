/* Complex numbers and 3x3 matrices in plain double precision, for gauge work on any target. */
#ifndef LIB_BASE_SU3_H
#define LIB_BASE_SU3_H

#include "lib/base/portable.h"

#include <math.h>

typedef struct {
    double re, im;
} dcomplex;

typedef struct {
    dcomplex e[3][3];
} su3;

INLINE dcomplex dcomplex_of(double re, double im)
{
    const dcomplex z = {re, im};
    return z;
}

INLINE dcomplex dconj(dcomplex a)
{
    return dcomplex_of(a.re, -a.im);
}

INLINE dcomplex dscale(double factor, dcomplex a)
{
    return dcomplex_of(factor * a.re, factor * a.im);
}

INLINE dcomplex dadd(dcomplex a, dcomplex b)
{
    return dcomplex_of(a.re + b.re, a.im + b.im);
}

INLINE dcomplex dsub(dcomplex a, dcomplex b)
{
    return dcomplex_of(a.re - b.re, a.im - b.im);
}

INLINE dcomplex dmul(dcomplex a, dcomplex b)
{
    return dcomplex_of(a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re);
}

/* sum + a b */
INLINE dcomplex dmul_add(dcomplex sum, dcomplex a, dcomplex b)
{
    return dcomplex_of(sum.re + a.re * b.re - a.im * b.im, sum.im + a.re * b.im + a.im * b.re);
}

INLINE double dnorm2(dcomplex a)
{
    return a.re * a.re + a.im * a.im;
}

/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define FOR_EACH_ENTRY(row, column)   \
    UNROLL                            \
    for (int row = 0; row < 3; row++) \
        UNROLL                        \
    for (int column = 0; column < 3; column++)
/* NOLINTEND(bugprone-macro-parentheses) */

INLINE dcomplex ddiv(dcomplex a, dcomplex b)
{
    return dscale(1 / dnorm2(b), dmul(a, dconj(b)));
}

/* value times the unit matrix */
INLINE su3 su3_diagonal(double value)
{
    su3 u;
    FOR_EACH_ENTRY(i, j)
        u.e[i][j] = dcomplex_of(i == j ? value : 0, 0);
    return u;
}

INLINE su3 su3_adjoint(su3 a)
{
    su3 u;
    FOR_EACH_ENTRY(i, j)
        u.e[i][j] = dconj(a.e[j][i]);
    return u;
}

/* a x + b y */
INLINE su3 su3_combine(double a, su3 x, double b, su3 y)
{
    FOR_EACH_ENTRY(i, j)
        x.e[i][j] = dadd(dscale(a, x.e[i][j]), dscale(b, y.e[i][j]));
    return x;
}

INLINE su3 su3_mul(su3 a, su3 b)
{
    su3 u;
    FOR_EACH_ENTRY(i, j) {
        u.e[i][j] =
            dmul_add(dmul_add(dmul(a.e[i][0], b.e[0][j]), a.e[i][1], b.e[1][j]), a.e[i][2], b.e[2][j]);
    }
    return u;
}

INLINE dcomplex su3_trace(su3 a)
{
    return dadd(dadd(a.e[0][0], a.e[1][1]), a.e[2][2]);
}

/* Re tr(a b^+) */
INLINE double su3_overlap(su3 a, su3 b)
{
    double trace = 0;
    FOR_EACH_ENTRY(i, j)
        trace += dmul(a.e[i][j], dconj(b.e[i][j])).re;
    return trace;
}

/* The traceless anti-Hermitian part. */
INLINE su3 su3_generator(su3 a)
{
    su3 generator = su3_combine(0.5, a, -0.5, su3_adjoint(a));
    const double trace = su3_trace(generator).im;
    UNROLL
    for (int i = 0; i < 3; i++)
        generator.e[i][i].im -= trace / 3;
    return generator;
}

/* Taylor's series of exp(a), through that order: 1 + a (1 + a/2 (1 + a/3 (...))). */
INLINE su3 su3_exp_series(su3 a, int order)
{
    su3 u = su3_diagonal(1);
    for (; order > 0; order--)
        u = su3_combine(1, su3_diagonal(1), 1.0 / order, su3_mul(a, u));
    return u;
}

/* Row 2 = conj(row 0 x row 1), as in SU(3). */
INLINE su3 su3_with_third_row(su3 u)
{
    UNROLL
    for (int i = 0; i < 3; i++) {
        const int j = (i + 1) % 3, k = (i + 2) % 3;
        u.e[2][i] = dconj(dsub(dmul(u.e[0][j], u.e[1][k]), dmul(u.e[0][k], u.e[1][j])));
    }
    return u;
}

/* Gram-Schmidt on the columns, in Chroma's order. A zero link (an open boundary) stays zero. */
INLINE su3 su3_reunitarise(su3 a)
{
    su3 u = su3_adjoint(a);
    for (int row = 0; row < 2; row++) {
        /* row -= (row 0^+ row) row 0, where the overlap is left zero for row 0 itself; then row /= |row| */
        dcomplex overlap = {0, 0};
        double norm2 = 0;
        for (int i = 0; row == 1 && i < 3; i++)
            overlap = dmul_add(overlap, dconj(u.e[0][i]), u.e[1][i]);
        for (int i = 0; i < 3; i++) {
            u.e[row][i] = dsub(u.e[row][i], dmul(overlap, u.e[0][i]));
            norm2 += dnorm2(u.e[row][i]);
        }
        for (int i = 0; i < 3; i++)
            u.e[row][i] = dscale(norm2 > 0 ? 1 / sqrt(norm2) : 0, u.e[row][i]);
    }
    return su3_adjoint(su3_with_third_row(u));
}

#endif
