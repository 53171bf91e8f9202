/* For kernel files: 3x3 complex matrices over `real`, so one for each lane. lib/base/su3.h has the plain
 * ones.
 *
 * In double precision a matrix fills 36 of a GPU thread's 255 registers. It stays there only while all its
 * indices are constants, so every loop here is unrolled. Loops around these functions should not be, or a
 * kernel outgrows the instruction cache. */
#ifndef LIB_DEVICE_MATRIX_H
#define LIB_DEVICE_MATRIX_H
#include "lib/device/storage.h"

typedef struct {
    cplx e[3][3]; /* [row][column] */
} colour_matrix;

/* A record of LINK numbers. */
INLINE colour_matrix load_matrix(struct view f, int item, int column)
{
    cplx record[LINK];
    colour_matrix m;
    load_unpacked(record, LINK, f, item, column);
    FOR_EACH_ENTRY(i, j)
        m.e[i][j] = record[3 * i + j];
    return m;
}

INLINE void store_matrix(struct view f, int item, int column, colour_matrix m, bool streaming)
{
    cplx record[LINK];
    FOR_EACH_ENTRY(i, j)
        record[3 * i + j] = m.e[i][j];
    store_unpacked(f, item, column, record, LINK, streaming);
}

/* See permute(). */
INLINE colour_matrix matrix_permute(colour_matrix m, const int32_t *order)
{
    FOR_EACH_ENTRY(i, j)
        m.e[i][j] = cplx_of(permute(m.e[i][j].re, order), permute(m.e[i][j].im, order));
    return m;
}

/* value times the unit matrix */
INLINE colour_matrix matrix_diagonal(scalar value)
{
    colour_matrix m;
    FOR_EACH_ENTRY(i, j)
        m.e[i][j] = cplx_of(splat(i == j ? value : 0), splat(0));
    return m;
}

INLINE colour_matrix matrix_adjoint(colour_matrix a)
{
    colour_matrix m;
    FOR_EACH_ENTRY(i, j)
        m.e[i][j] = cconj(a.e[j][i]);
    return m;
}

INLINE colour_matrix matrix_scale(real factor, colour_matrix a)
{
    FOR_EACH_ENTRY(i, j)
        a.e[i][j] = cscale(factor, a.e[i][j]);
    return a;
}

/* a x + b y */
INLINE colour_matrix matrix_combine(real a, colour_matrix x, real b, colour_matrix y)
{
    FOR_EACH_ENTRY(i, j)
        x.e[i][j] = cadd(cscale(a, x.e[i][j]), cscale(b, y.e[i][j]));
    return x;
}

INLINE colour_matrix matrix_mul(colour_matrix a, colour_matrix b)
{
    colour_matrix m;
    FOR_EACH_ENTRY(i, j)
        m.e[i][j] =
            cmul_add(cmul_add(cmul(a.e[i][0], b.e[0][j]), a.e[i][1], b.e[1][j]), a.e[i][2], b.e[2][j]);
    return m;
}

/* sum + a b */
INLINE colour_matrix matrix_mul_add(colour_matrix sum, colour_matrix a, colour_matrix b)
{
    FOR_EACH_ENTRY(i, j) {
        UNROLL
        for (int k = 0; k < 3; k++)
            sum.e[i][j] = cmul_add(sum.e[i][j], a.e[i][k], b.e[k][j]);
    }
    return sum;
}

INLINE cplx matrix_trace(colour_matrix a)
{
    return cadd(cadd(a.e[0][0], a.e[1][1]), a.e[2][2]);
}

/* Re tr(a b^+) */
INLINE real matrix_overlap(colour_matrix a, colour_matrix b)
{
    real of_row[3] = {splat(0), splat(0), splat(0)};
    FOR_EACH_ENTRY(i, j)
        of_row[i] += a.e[i][j].re * b.e[i][j].re + a.e[i][j].im * b.e[i][j].im;
    return of_row[0] + of_row[1] + of_row[2];
}

/* The traceless anti-Hermitian part. */
INLINE colour_matrix matrix_generator(colour_matrix a)
{
    colour_matrix generator = matrix_combine(splat(0.5), a, splat(-0.5), matrix_adjoint(a));
    const real mean = matrix_trace(generator).im / 3;
    UNROLL
    for (int i = 0; i < 3; i++)
        generator.e[i][i].im -= mean;
    return generator;
}

/* exp(a), for a traceless anti-Hermitian a whose Frobenius norm is at most 1.
 *
 * By Cayley and Hamilton, a^3 = c a + d, with the real c = tr(a^2) / 2 and the imaginary d = tr(a^3) / 3. So
 * any series in a is f0 + f1 a + f2 a^2, and Horner's rule for Taylor's runs on these three numbers. */
INLINE colour_matrix exponential_of_small(colour_matrix a)
{
    enum { ORDER = 18 }; /* 1 / 19! is below 1e-17 */
    const colour_matrix square = matrix_mul(a, a);
    const real c = matrix_trace(square).re / 2;
    const cplx d = cplx_of(splat(0), matrix_trace(matrix_mul(square, a)).im / 3);
    const cplx one = cplx_of(splat(1), splat(0));
    cplx f0 = one, f1 = cplx_zero(), f2 = cplx_zero();
    UNROLL
    for (int n = ORDER; n > 0; n--) { /* f = 1 + a f / n */
        const real inverse = splat((scalar)(1.0 / n));
        const cplx of_cube = cscale(inverse, f2);
        f2 = cscale(inverse, f1);
        f1 = cadd(cscale(inverse, f0), cscale(c, of_cube));
        f0 = cmul_add(one, d, of_cube);
    }
    FOR_EACH_ENTRY(i, j)
        a.e[i][j] = cmul_add(cmul_add(i == j ? f0 : cplx_zero(), f1, a.e[i][j]), f2, square.e[i][j]);
    return a;
}

/* exp(a) = exp(a / 2^n)^(2^n), for a traceless anti-Hermitian a. Each lane has its own n. */
INLINE colour_matrix matrix_exponential(colour_matrix a)
{
    enum { MAX_HALVINGS = 64 };
    const real norm2 = matrix_overlap(a, a);
    real scale = splat(1); /* 2^-n */
    int halvings = 0;
    for (; halvings < MAX_HALVINGS; halvings++) {
        const bits is_large = where_greater(scale * scale * norm2, splat(1));
        if (!in_any_lane(is_large))
            break;
        scale = choose(is_large, scale / 2, scale);
    }
    colour_matrix u = exponential_of_small(matrix_scale(scale, a));
    for (; halvings > 0; halvings--, scale *= 2) {
        const bits is_a_root = where_greater(splat(1), scale);
        const colour_matrix square = matrix_mul(u, u);
        FOR_EACH_ENTRY(i, j)
            u.e[i][j] = cchoose(is_a_root, square.e[i][j], u.e[i][j]);
    }
    return u;
}

/* Row 2 = conj(row 0 x row 1), as in SU(3). */
INLINE colour_matrix matrix_with_third_row(colour_matrix u)
{
    UNROLL
    for (int i = 0; i < 3; i++) {
        const int j = (i + 1) % 3, k = (i + 2) % 3;
        u.e[2][i] = cconj(cmul_sub(cmul(u.e[0][j], u.e[1][k]), u.e[0][k], u.e[1][j]));
    }
    return u;
}

/* A row of zeros stays so. */
INLINE void normalise_row(cplx row[3])
{
    const real norm2 = cnorm2(row[0]) + cnorm2(row[1]) + cnorm2(row[2]);
    const real factor = choose(where_greater(norm2, splat(0)), 1 / square_root(norm2), splat(0));
    UNROLL
    for (int i = 0; i < 3; i++)
        row[i] = cscale(factor, row[i]);
}

/* Gram-Schmidt on the columns, in Chroma's order. A zero link (an open boundary) stays zero. */
INLINE colour_matrix matrix_reunitarise(colour_matrix a)
{
    colour_matrix u = matrix_adjoint(a);
    normalise_row(u.e[0]);
    cplx overlap = cplx_zero();
    UNROLL
    for (int i = 0; i < 3; i++)
        overlap = cconj_mul_add(overlap, u.e[0][i], u.e[1][i]);
    UNROLL
    for (int i = 0; i < 3; i++)
        u.e[1][i] = cmul_sub(u.e[1][i], overlap, u.e[0][i]);
    normalise_row(u.e[1]);
    return matrix_adjoint(matrix_with_third_row(u));
}

#endif
