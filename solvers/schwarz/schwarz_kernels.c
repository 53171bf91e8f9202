#include "solvers/schwarz/schwarz_kernels.h"

#include "lib/device/kernel.h"

INLINE void minimise_item(const struct minimise_args *a, struct work work)
{
#ifdef GPU_LAYOUT
    const int slot = work.item / a->vectors, vector = work.item % a->vectors;
#else /* a thread gets the blocks that it has in the hop */
    const int slot = work.item % a->columns.count, vector = work.item / a->columns.count;
#endif
    const int column = a->columns.index[slot], first = vector * a->vector_stride;
    const int end = first + a->sites * a->site_stride;
    cplx r[SPINOR], v[SPINOR], product[2] = {cplx_zero(), cplx_zero()};
    real norm2[2] = {splat(0x1p-100F), splat(0)}; /* a block may be empty */
    for (int item = first; item < end; item += a->site_stride) {
        prefetch_record(a->r, item + a->site_stride, column, WORDS_OF(SPINOR));
        prefetch_record(a->t, item + a->site_stride, column, WORDS_OF(SPINOR));
        load_record(r, SPINOR, a->r, item, column);
        load_record(v, SPINOR, a->t, item, column);
        UNROLL
        for (int i = 0; i < SPINOR; i++) {
            product[i & 1] = cconj_mul_add(product[i & 1], v[i], r[i]);
            norm2[i & 1] += v[i].re * v[i].re + v[i].im * v[i].im;
        }
    }
    const cplx alpha = cscale(1 / (norm2[0] + norm2[1]), cadd(product[0], product[1]));
    for (int item = first; item < end; item += a->site_stride) {
        prefetch_record(a->x, item + a->site_stride, column, WORDS_OF(SPINOR));
        load_record(r, SPINOR, a->r, item, column);
        load_record(v, SPINOR, a->x, item, column);
        UNROLL
        for (int i = 0; i < SPINOR; i++)
            v[i] = cmul_add(v[i], alpha, r[i]);
        store_record(a->x, item, column, v, SPINOR, false);
        if (a->last)
            continue;
        load_record(v, SPINOR, a->t, item, column);
        UNROLL
        for (int i = 0; i < SPINOR; i++)
            r[i] = cmul_sub(r[i], alpha, v[i]);
        store_record(a->r, item, column, r, SPINOR, false);
    }
}

KERNEL(minimise, minimise_item, struct minimise_args, 0)
KERNEL_TABLE(schwarz_kernels) = {ENTRY(minimise)};
