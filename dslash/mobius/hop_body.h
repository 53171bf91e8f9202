/* For kernel files: the Wilson hop on each slice of a site, between two matrices of the fifth dimension.
 * Those need all slices at once, which wait in a hold: on the stack of a CPU's thread, or in the shared
 * memory of a GPU's block. */
#ifndef DSLASH_MOBIUS_HOP_BODY_H
#define DSLASH_MOBIUS_HOP_BODY_H

#include "dslash/mobius/action.h"
#include "dslash/mobius/hop_args.h"
#include "dslash/wilson/hop_ending.h"
#include "dslash/wilson/neighbour_sum.h"

/* A line is one of a spinor's real numbers, in all slices of a site. The first half belong to P+. */
enum { LINES = 2 * SPINOR, UPPER_LINES = LINES / 2 };

/* From one slice or line of the hold to the next. A GPU's lines are padded, to begin in different banks. */
#ifdef GPU_LAYOUT
enum {
    BLOCK_THREADS = MOBIUS_BLOCK_THREADS(STORAGE_BITS == 64),
    SLICE_STRIDE = 1,
    LINE_STRIDE = BLOCK_THREADS + 1
};
#else
enum { SLICE_STRIDE = LINES, LINE_STRIDE = 1 };
#endif

/* The slices of one site that a thread works on. */
struct share {
    int site, first_slice, end_slice;
    real *hold; /* at the site's slice 0 */
};

INLINE void hold_spinor(struct share share, int slice, const cplx *v)
{
    UNROLL
    for (int i = 0; i < SPINOR; i++) {
        share.hold[slice * SLICE_STRIDE + 2 * i * LINE_STRIDE] = v[i].re;
        share.hold[slice * SLICE_STRIDE + (2 * i + 1) * LINE_STRIDE] = v[i].im;
    }
}

INLINE void fetch_spinor(cplx *v, struct share share, int slice)
{
    UNROLL
    for (int i = 0; i < SPINOR; i++)
        v[i] = cplx_of(share.hold[slice * SLICE_STRIDE + 2 * i * LINE_STRIDE],
                       share.hold[slice * SLICE_STRIDE + (2 * i + 1) * LINE_STRIDE]);
}

/* Multiplies `count` lines by the matrix. Where S moves them up, y = (1 - ratio S)^-1 v obeys
 *
 *   y_s = v_s + ratio y_(s-1),   y_(-1) = -mass y_(Ls-1) = wrap sum_s ratio^(Ls-1-s) v_s
 *
 * and the product is constant y_s + slope y_(s-1). So the work for each slice does not grow with Ls. */
INLINE void multiply_lines(real *lines, int count, const struct fifth_matrix *matrix, int slices,
                           bool moves_up)
{
    const real constant = splat((scalar)matrix->constant), slope = splat((scalar)matrix->slope),
               ratio = splat((scalar)matrix->ratio);
    const int step = moves_up ? SLICE_STRIDE : -SLICE_STRIDE;
    real *first = moves_up ? lines : lines + (slices - 1) * SLICE_STRIDE, previous[UPPER_LINES];
    UNROLL
    for (int n = 0; n < count; n++)
        previous[n] = splat(0);
    for (int s = 0; s < slices; s++) {
        UNROLL
        for (int n = 0; n < count; n++)
            previous[n] = first[s * step + n * LINE_STRIDE] + ratio * previous[n];
    }
    UNROLL
    for (int n = 0; n < count; n++)
        previous[n] *= splat((scalar)matrix->wrap);
    for (int s = 0; s < slices; s++) {
        UNROLL
        for (int n = 0; n < count; n++) {
            real *v = &first[s * step + n * LINE_STRIDE];
            const real y = *v + ratio * previous[n];
            *v = constant * y + slope * previous[n];
            previous[n] = y;
        }
    }
}

#ifdef GPU_LAYOUT
/* All threads of the block share out the lines of all its sites. */
INLINE void multiply_hold(real *hold, const struct fifth_matrix *matrix, const struct mobius_args *a)
{
    const int first_site =
        a->first_site + (int)blockIdx.x / a->hop.launch.columns.count * (BLOCK_THREADS / a->slices);
    const int sites = min(BLOCK_THREADS / a->slices, a->end_site - first_site);
    __syncthreads();
    for (int n = (int)threadIdx.x; n < sites * LINES; n += BLOCK_THREADS) {
        const int site = n / LINES, line = n % LINES;
        multiply_lines(hold + site * a->slices + line * LINE_STRIDE, 1, matrix, a->slices,
                       (line < UPPER_LINES) != a->hop.adjoint);
    }
    __syncthreads();
}

/* A thread beyond the block's last site has no slice. */
INLINE struct share share_of(real *hold, const struct mobius_args *a, int item)
{
    const int sites = BLOCK_THREADS / a->slices, own = (int)threadIdx.x / a->slices,
              slice = (int)threadIdx.x % a->slices;
    const int site = a->first_site + item / BLOCK_THREADS * sites + own;
    const bool has_slice = own < sites && site < a->end_site;
    return {
        .site = site, .first_slice = slice, .end_slice = slice + has_slice, .hold = hold + own * a->slices};
}

#define FOR_EACH_SLICE(slice, share) if (const int slice = (share).first_slice; (slice) < (share).end_slice)
#else
INLINE void multiply_hold(real *hold, const struct fifth_matrix *matrix, const struct mobius_args *a)
{
    multiply_lines(hold, UPPER_LINES, matrix, a->slices, !a->hop.adjoint);
    multiply_lines(hold + UPPER_LINES, UPPER_LINES, matrix, a->slices, a->hop.adjoint);
}

INLINE struct share share_of(real *hold, const struct mobius_args *a, int item)
{
    return (struct share){.site = item, .first_slice = 0, .end_slice = a->slices, .hold = hold};
}

#define FOR_EACH_SLICE(slice, share) \
    for (int(slice) = (share).first_slice; (slice) < (share).end_slice; (slice)++)
#endif

INLINE void finish_slice(cplx *v, const struct mobius_args *a, struct work work, struct share share,
                         int slice)
{
    work.item = share.site * a->slices + slice;
    if (!a->hop.factors_on_x)
        subtract_x(v, &a->hop, work.item, a->hop.launch.columns.index[work.first_slot]);
    finish_hop(v, &a->hop, work, work.first_slot);
}

/* hold = -on_x x */
INLINE void hold_term_on_x(real *hold, const struct mobius_args *a, struct share share, int column)
{
    FOR_EACH_SLICE(slice, share)
    {
        cplx v[SPINOR];
        const real weight = -load_in_units(v, SPINOR, a->hop.x, share.site * a->slices + slice, column);
        UNROLL
        for (int i = 0; i < SPINOR; i++)
            v[i] = cscale(weight, v[i]);
        hold_spinor(share, slice, v);
    }
    multiply_hold(hold, &a->on_x, a);
}

INLINE void hop_site(real *hold, const struct mobius_args *a, struct work work, struct scope scope)
{
    const struct hop_args *hop = &a->hop;
    const int column = hop->launch.columns.index[work.first_slot];
    const struct share share = share_of(hold, a, work.item);
    struct unpacked_matrices room;
    const struct matrices m = prepare_matrices(&room, hop, share.site);
    struct lookahead ahead = {0};
    if (hop->in.data)
        lookahead_item(&ahead, hop, share.site, a->slices, true);
    if (hop->factors_on_x)
        hold_term_on_x(hold, a, share, column);

    FOR_EACH_SLICE(slice, share)
    {
        const struct strand strand = {
            .slot = work.first_slot, .is_slice = true, .record = slice, .records = a->slices};
        cplx v[SPINOR];
        UNROLL
        for (int i = 0; i < SPINOR; i++)
            v[i] = cplx_zero();
        if (hop->factors_on_x)
            fetch_spinor(v, share, slice);
        if (hop->addend.data)
            add_record(v, splat(1), hop->addend, share.site * a->slices + slice, column);
        if (!scope.rare_cases || hop->in.data) /* v += K_W in */
            add_neighbours(v, &m, &ahead, hop, scope, share.site, strand);
        if (a->on_sum.is_other_than_one)
            hold_spinor(share, slice, v);
        else
            finish_slice(v, a, work, share, slice);
    }
    if (!a->on_sum.is_other_than_one)
        return;

    multiply_hold(hold, &a->on_sum, a);
    FOR_EACH_SLICE(slice, share)
    {
        cplx v[SPINOR];
        fetch_spinor(v, share, slice);
        finish_slice(v, a, work, share, slice);
    }
}

INLINE void hop_in_scope(const struct mobius_args *a, struct work work, struct scope scope)
{
#ifdef GPU_LAYOUT
    __shared__ real hold[LINES * LINE_STRIDE];
#else
    real hold[LINES * MAX_SLICES];
#endif
    hop_site(hold, a, work, scope);
}

#endif
