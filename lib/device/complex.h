/* For kernel files: complex numbers over `real`. */
#ifndef LIB_DEVICE_COMPLEX_H
#define LIB_DEVICE_COMPLEX_H

#include "lib/base/su3.h"
#include "lib/device/simd.h"

typedef struct {
    real re, im;
} cplx;

INLINE cplx cplx_of(real re, real im)
{
    const cplx z = {re, im};
    return z;
}

INLINE cplx cplx_splat(dcomplex z)
{
    return cplx_of(splat((scalar)z.re), splat((scalar)z.im));
}

INLINE cplx cplx_zero(void)
{
    return cplx_of(splat(0), splat(0));
}

/* With few registers a spinor stays in memory, and each pass over it should read it anew. */
INLINE cplx *in_memory(cplx *v)
{
    return FEW_REGISTERS ? (cplx *)untraced(v) : v;
}

INLINE cplx cconj(cplx a)
{
    return cplx_of(a.re, -a.im);
}

INLINE real cnorm2(cplx a)
{
    return a.re * a.re + a.im * a.im;
}

/* See choose(). */
INLINE cplx cchoose(bits mask, cplx a, cplx b)
{
    return cplx_of(choose(mask, a.re, b.re), choose(mask, a.im, b.im));
}

INLINE cplx cscale(real factor, cplx a)
{
    return cplx_of(factor * a.re, factor * a.im);
}

INLINE cplx cadd(cplx a, cplx b)
{
    return cplx_of(a.re + b.re, a.im + b.im);
}

INLINE cplx csub(cplx a, cplx b)
{
    return cplx_of(a.re - b.re, a.im - b.im);
}

INLINE cplx cmul(cplx a, cplx b)
{
    return cplx_of(a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re);
}

/* sum + a b */
INLINE cplx cmul_add(cplx sum, cplx a, cplx b)
{
    return cplx_of(sum.re + a.re * b.re - a.im * b.im, sum.im + a.re * b.im + a.im * b.re);
}

/* sum - a b */
INLINE cplx cmul_sub(cplx sum, cplx a, cplx b)
{
    return cplx_of(sum.re - a.re * b.re + a.im * b.im, sum.im - a.re * b.im - a.im * b.re);
}

/* sum + conj(a) b */
INLINE cplx cconj_mul_add(cplx sum, cplx a, cplx b)
{
    return cplx_of(sum.re + a.re * b.re + a.im * b.im, sum.im + a.re * b.im - a.im * b.re);
}

/* a + i^turns b, for a constant number of quarter turns */
INLINE cplx add_turned(cplx a, cplx b, int turns)
{
    switch (turns & 3) {
    case 0:
        return cplx_of(a.re + b.re, a.im + b.im);
    case 1:
        return cplx_of(a.re - b.im, a.im + b.re);
    case 2:
        return cplx_of(a.re - b.re, a.im - b.im);
    default:
        return cplx_of(a.re + b.im, a.im - b.re);
    }
}

/* sums[0] += |v|^2 over n numbers */
INLINE void add_norm2(wide *sums, const cplx *v, int n)
{
    real re = splat(0), im = splat(0);
    UNROLL
    for (int i = 0; i < n; i++) {
        re += v[i].re * v[i].re;
        im += v[i].im * v[i].im;
    }
    sums[0] += CONVERT(re + im, wide);
}

/* sums[0] + i sums[1] += a^+ b over n numbers. The even and the odd ones form two chains of additions,
 * which a processor overlaps. */
INLINE void add_inner_product(wide *sums, const cplx *a, const cplx *b, int n)
{
    cplx part[2] = {cplx_zero(), cplx_zero()};
    UNROLL
    for (int i = 0; i < n; i++)
        part[i & 1] = cconj_mul_add(part[i & 1], a[i], b[i]);
    sums[0] += CONVERT(part[0].re + part[1].re, wide);
    sums[1] += CONVERT(part[0].im + part[1].im, wide);
}

#endif
