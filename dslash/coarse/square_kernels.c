#include "dslash/coarse/square_kernels.h"

#include "dslash/coarse/entries.h"
#include "lib/device/kernel.h"

/* In each lane, the matrix's row with which the spinor there begins. Lanes past the last site have no rows.
 */
INLINE real first_rows(const struct square_args *a, int item, int width)
{
    real rows = splat(0);
    for (int lane = 0; lane < LANES; lane++) {
        const int place = item * LANES + lane;
        LANE(rows, lane) = (scalar)(place < a->sites * a->spinors ? place % a->spinors * width : -SPINOR);
    }
    return rows;
}

/* The lanes whose entry i is in that row. */
INLINE bits where_row_is(int row, real first_row, int i, int width)
{
    const real wanted = splat((scalar)(row - i % width));
    return ~(where_greater(first_row, wanted) | where_greater(wanted, first_row));
}

INLINE void unit_columns_item(const struct square_args *a, struct work work)
{
    const real first_row = first_rows(a, work.item, SPINOR);
    for (int column = work.first_slot; column < work.end_slot; column++) {
        cplx v[SPINOR];
        UNROLL
        for (int i = 0; i < SPINOR; i++) {
            const bits is_one = where_row_is(a->row + column, first_row, i, SPINOR);
            v[i] = cplx_of(choose(is_one, splat(1), splat(0)), splat(0));
        }
        store_unpacked(a->to, work.item, column, v, SPINOR, false);
    }
}

/* Keeps each pivot of a Gram matrix above the rounding of its diagonal. */
INLINE void lift_diagonal_item(const struct square_args *a, struct work work)
{
    const real first_row = first_rows(a, work.item, CHIRAL_ROWS);
    for (int slot = work.first_slot; slot < work.end_slot; slot++) {
        const int column = work.set * CHIRAL_ROWS + slot;
        cplx v[SPINOR];
        load_unpacked(v, SPINOR, a->from, work.item, column);
        UNROLL
        for (int i = 0; i < SPINOR; i++)
            v[i].re = choose(where_row_is(column, first_row, i, CHIRAL_ROWS),
                             v[i].re * (1 + 0x1p-19F) + 0x1p-100F, v[i].re);
        store_unpacked(a->to, work.item, column, v, SPINOR, false);
    }
}

/* Where each lane's matrix has the pivot's row in column 0. Lanes past the last site take that site's. */
struct pivot_row {
    const scalar *at[2][LANES]; /* by chirality, if those have matrices of their own */
    ptrdiff_t column_step;
};

INLINE void find_pivot_row(struct pivot_row *row, const struct square_args *a, int item, int width)
{
    row->column_step = word_at(a->from, 0, 1, WORDS, 0) - word_at(a->from, 0, 0, WORDS, 0);
    for (int lane = 0; lane < LANES; lane++) {
        const int own_site = (item * LANES + lane) / a->spinors;
        const int site = own_site < a->sites ? own_site : a->sites - 1;
        UNROLL
        for (int part = 0; part < SPINOR / width; part++)
            row->at[part][lane] = entry_at(a->from, a->spinors, site,
                                           a->row / width * SPINOR + part * width + a->row % width, 0);
    }
}

INLINE cplx entry_of(const struct pivot_row *row, int part, int column)
{
    cplx entries = cplx_zero();
    for (int lane = 0; lane < LANES; lane++) {
        const struct entry entry = load_entry(row->at[part][lane] + column * row->column_step);
        LANE(entries.re, lane) = entry.re;
        LANE(entries.im, lane) = entry.im;
    }
    return entries;
}

/* A Gram matrix's pivot is real and positive, but for rounding. */
INLINE cplx inverse_of(cplx pivot, bool is_gram)
{
    if (is_gram)
        return cplx_of(1 / choose(where_greater(pivot.re, splat(0)), pivot.re, -pivot.re), splat(0));
    return cscale(1 / cnorm2(pivot), cconj(pivot));
}

/* One step of Gauss-Jordan elimination by columns, with the pivot p = a_jj. The same operations, done on the
 * unit matrix, give the result. Its rows up to j take the place of the matrix's, which are finished:
 *
 *     c = column j, with 1 in row j
 *     column j = c / p
 *     column m = (column m, with 0 in row j) - c a_jm / p
 *
 * For a Gram matrix the columns left of j stay as they are, and column j = c / sqrt(p), with 0 below row j.
 */
INLINE void take_pivot(const struct square_args *a, struct work work, bool is_gram)
{
    const int width = is_gram ? (int)CHIRAL_ROWS : (int)SPINOR, parts = SPINOR / width, j = a->row;
    const real first_row = first_rows(a, work.item, width);
    struct pivot_row row;
    find_pivot_row(&row, a, work.item, width);

    cplx c[SPINOR], inverse[2];
    load_unpacked(c, SPINOR, a->from, work.item, j);
    UNROLL
    for (int i = 0; i < SPINOR; i++)
        c[i] = cchoose(where_row_is(j, first_row, i, width), cplx_of(splat(1), splat(0)), c[i]);
    UNROLL
    for (int part = 0; part < parts; part++)
        inverse[part] = inverse_of(entry_of(&row, part, j), is_gram);

    for (int slot = work.first_slot; slot < work.end_slot; slot++) {
        const int m = work.set * width + slot;
        cplx v[SPINOR], factor[2];
        load_unpacked(v, SPINOR, a->from, work.item, m);
        if (m == j) {
            UNROLL
            for (int part = 0; part < parts; part++)
                factor[part] = is_gram ? cplx_of(square_root(inverse[part].re), splat(0)) : inverse[part];
            UNROLL
            for (int i = 0; i < SPINOR; i++) {
                const bits is_below = where_greater(first_row, splat((scalar)(j - i % width)));
                v[i] = cmul(factor[i / width], is_gram ? cchoose(is_below, cplx_zero(), c[i]) : c[i]);
            }
        } else if (m > j || !is_gram) {
            UNROLL
            for (int part = 0; part < parts; part++)
                factor[part] = cmul(entry_of(&row, part, m), inverse[part]);
            UNROLL
            for (int i = 0; i < SPINOR; i++)
                v[i] = cmul_sub(cchoose(where_row_is(j, first_row, i, width), cplx_zero(), v[i]),
                                factor[i / width], c[i]);
        }
        store_unpacked(a->to, work.item, m, v, SPINOR, false);
    }
}

INLINE void eliminate_item(const struct square_args *a, struct work work)
{
    take_pivot(a, work, false);
}

INLINE void cholesky_item(const struct square_args *a, struct work work)
{
    take_pivot(a, work, true);
}

KERNEL(unit_columns, unit_columns_item, struct square_args, 0)
KERNEL(eliminate, eliminate_item, struct square_args, 0)
KERNEL(lift_diagonal, lift_diagonal_item, struct square_args, 0)
KERNEL(cholesky, cholesky_item, struct square_args, 0)

KERNEL_TABLE(square_kernels) = {ENTRY(unit_columns), ENTRY(eliminate), ENTRY(lift_diagonal), ENTRY(cholesky)};
