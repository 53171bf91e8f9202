/* For kernel files in double precision: the clover leaves at an item's sites, from plain links. */
#ifndef DSLASH_WILSON_FIELD_STRENGTH_H
#define DSLASH_WILSON_FIELD_STRENGTH_H

#include "lib/device/storage.h"
#include "lib/fields/gauge.h"

/* Functions that a kernel calls many times are kept whole, or it would outgrow the instruction cache. */
#ifdef __CUDACC__
#define SUBROUTINE static __device__ __noinline__
#else
#define SUBROUTINE static __attribute__((noinline))
#endif

struct leaves {
    const struct gauge *gauge;
    struct gauge_site site[LANES];
    /* The square of the boundary factor on the link in each direction: a leaf that crosses a boundary does so
     * twice. Phases cancel. */
    real weight[DIRECTIONS];
};

/* u = the link from x + offset one step along mu, forward or back by `sign`, and the offset moves with it.
 * The step is between x and its neighbour on `side`, as far as mu goes. */
SUBROUTINE void walk(cplx *u, const struct leaves *leaves, int *offset, int mu, int sign, int side)
{
    for (int lane = 0; lane < LANES; lane++) {
        const struct gauge_site *s = &leaves->site[lane];
        const int step = side > 0 ? s->forward[mu] : s->backward[mu], from = s->at + offset[lane];
        offset[lane] += sign == side ? step : -step;
        const su3 *link = gauge_link(leaves->gauge, sign > 0 ? from : s->at + offset[lane], mu);
        UNROLL
        for (int i = 0; i < LINK; i++) {
            LANE(u[i].re, lane) = link->e[i / 3][i % 3].re;
            LANE(u[i].im, lane) = link->e[i / 3][i % 3].im;
        }
    }
    if (sign < 0) {
        cplx adjoint[LINK];
        UNROLL
        for (int i = 0; i < LINK; i++)
            adjoint[i] = cplx_of(u[i % 3 * 3 + i / 3].re, -u[i % 3 * 3 + i / 3].im);
        UNROLL
        for (int i = 0; i < LINK; i++)
            u[i] = adjoint[i];
    }
}

/* a = a b */
SUBROUTINE void multiply_links(cplx *a, const cplx *b)
{
    UNROLL
    for (int row = 0; row < LINK; row += 3) {
        const cplx left[3] = {a[row], a[row + 1], a[row + 2]};
        UNROLL
        for (int j = 0; j < 3; j++)
            a[row + j] = cmul_add(cmul_add(cmul(left[0], b[j]), left[1], b[3 + j]), left[2], b[6 + j]);
    }
}

/* F = (Q - Q^+) / 8. A leaf that turns the other way counts with the opposite sign. */
INLINE void field_strength(cplx *f, const struct leaves *leaves, int mu, int nu)
{
    for (int i = 0; i < LINK; i++)
        f[i] = cplx_zero();
    for (int leaf = 0; leaf < 4; leaf++) {
        const int a = leaf & 1 ? -1 : 1, b = leaf & 2 ? -1 : 1;
        int offset[LANES] = {0};
        cplx loop[LINK], u[LINK];
        walk(loop, leaves, offset, mu, a, a);
        for (int side = 1; side < 4; side++) {
            const int quadrant = side & 1 ? b : a;
            walk(u, leaves, offset, side & 1 ? nu : mu, side < 2 ? quadrant : -quadrant, quadrant);
            multiply_links(loop, u);
        }
        const real weight =
            0.125 * a * b * leaves->weight[2 * mu + (a < 0)] * leaves->weight[2 * nu + (b < 0)];
        UNROLL
        for (int i = 0; i < LINK; i++) {
            const cplx mirror = loop[i % 3 * 3 + i / 3];
            f[i] = cadd(f[i], cscale(weight, cplx_of(loop[i].re - mirror.re, loop[i].im + mirror.im)));
        }
    }
}

#endif
