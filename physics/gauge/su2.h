/* The SU(2) subgroups of SU(3), each on two rows i and j, for the heatbath. */
#ifndef PHYSICS_GAUGE_SU2_H
#define PHYSICS_GAUGE_SU2_H

#include "lib/base/su3.h"

/* The matrix [a, b; -conj(b), conj(a)], a real multiple of an element of SU(2). */
typedef struct {
    dcomplex a, b;
} quaternion;

INLINE quaternion quaternion_mul(quaternion x, quaternion y)
{
    const quaternion product = {.a = dsub(dmul(x.a, y.a), dmul(x.b, dconj(y.b))),
                                .b = dadd(dmul(x.a, y.b), dmul(x.b, dconj(y.a)))};
    return product;
}

/* Multiplies rows i and j of u by r from the left. */
INLINE void rotate_rows(su3 *u, quaternion r, int i, int j)
{
    UNROLL
    for (int k = 0; k < 3; k++) {
        const dcomplex upper = u->e[i][k], lower = u->e[j][k];
        u->e[i][k] = dmul_add(dmul(r.a, upper), r.b, lower);
        u->e[j][k] = dsub(dmul(dconj(r.a), lower), dmul(dconj(r.b), upper));
    }
}

/* The r with the largest Re tr(r m). For any other, Re tr(r m) = size Re tr(r best^+) / 2 + constant. */
INLINE quaternion best_rotation(const su3 *m, int i, int j, double *size)
{
    const dcomplex a = dadd(dconj(m->e[i][i]), m->e[j][j]), b = dsub(dconj(m->e[j][i]), m->e[i][j]);
    *size = sqrt(dnorm2(a) + dnorm2(b));
    if (*size > 0)
        return (quaternion){.a = dscale(1 / *size, a), .b = dscale(1 / *size, b)};
    return (quaternion){.a = dcomplex_of(1, 0), .b = b};
}

#endif
