/* For kernel files: the SU(2) subgroups of SU(3), each on two rows i and j. su2.h has the plain ones. */
#ifndef PHYSICS_GAUGE_SUBGROUPS_H
#define PHYSICS_GAUGE_SUBGROUPS_H
#include "lib/device/matrix.h"

/* The element [a, b; -conj(b), conj(a)] of SU(2), acting on two rows i and j. */
struct rotation {
    cplx a, b;
};

/* The r with the largest Re tr(r m), or 1 if all give the same. */
INLINE struct rotation best_rotation(const colour_matrix *m, int i, int j)
{
    const cplx a = cadd(cconj(m->e[i][i]), m->e[j][j]), b = csub(cconj(m->e[j][i]), m->e[i][j]);
    const real norm2 = cnorm2(a) + cnorm2(b), factor = 1 / square_root(norm2);
    const bits has_best = where_greater(norm2, splat(0));
    const struct rotation best = {.a = cchoose(has_best, cscale(factor, a), cplx_of(splat(1), splat(0))),
                                  .b = cchoose(has_best, cscale(factor, b), b)};
    return best;
}

/* m = r m */
INLINE void rotate_rows(colour_matrix *m, struct rotation r, int i, int j)
{
    UNROLL
    for (int k = 0; k < 3; k++) {
        const cplx upper = m->e[i][k], lower = m->e[j][k];
        m->e[i][k] = cmul_add(cmul(r.a, upper), r.b, lower);
        m->e[j][k] = cmul_sub(cmul(cconj(r.a), lower), cconj(r.b), upper);
    }
}

#endif
