#include "dslash/coarse/coarse_kernels.h"

#include "lib/device/kernel.h"

enum { WORDS = 2 * SPINOR };

/* Columns whose sums stay in registers together, and so share each load of a matrix. */
enum { TOGETHER = 6 };

INLINE scalar *row_at(struct view f, int spinors, int site, int row, int column)
{
    return word_at(f, site * spinors + row / SPINOR, column, WORDS, 2 * (row % SPINOR));
}

/* sums += matrix times the spinor `place` of `count` columns. An imaginary part follows its real one. */
INLINE void add_products(cplx *sums, const cplx *matrix, const struct dense_args *a, int direction,
                         bool ghost, int place, int slot, int count)
{
    const float *spinor[TOGETHER];
    UNROLL
    for (int c = 0; c < count; c++)
        spinor[c] = ghost ? a->ghosts[direction] +
                                ((size_t)(slot + c) * a->ghost_count[direction] * a->spinors + place) * WORDS
                          : word_at(a->in, place, a->launch.columns.index[slot + c], WORDS, 0);
    UNROLL
    for (int k = 0; k < SPINOR; k++) {
        const ptrdiff_t re = ghost ? 2 * k : word_at(a->in, 0, 0, WORDS, 2 * k) - (scalar *)a->in.data;
        UNROLL
        for (int c = 0; c < count; c++)
            sums[c] = cmul_add(sums[c], matrix[k],
                               cplx_of(splat(spinor[c][re]), splat(spinor[c][re + (ghost ? 1 : LANES)])));
    }
}

INLINE void dense_columns(const struct dense_args *a, int item, int slot, int count)
{
    const int site = item / a->strips, first_row = item % a->strips * LANES;
    cplx sums[TOGETHER];
    UNROLL
    for (int c = 0; c < count; c++)
        sums[c] = cplx_zero();
    for (int direction = a->first; direction < a->first + a->count; direction++) {
        const int entry =
            a->neighbour ? a->neighbour[(size_t)direction * a->sites + site] : site << NEIGHBOUR_SHIFT;
        for (int s = 0; s < a->spinors; s++) {
            const int place = (entry >> NEIGHBOUR_SHIFT) * a->spinors + s;
            cplx matrix[SPINOR];
            prefetch_ahead(a->matrices, item, direction * a->spinors + s, WORDS_OF(SPINOR));
            if (entry & NEIGHBOUR_GHOST) {
                load_record(matrix, SPINOR, a->matrices, item, direction * a->spinors + s);
                add_products(sums, matrix, a, direction, true, place, slot, count);
            } else {
                load_record(matrix, SPINOR, a->matrices, item, direction * a->spinors + s);
                add_products(sums, matrix, a, direction, false, place, slot, count);
            }
        }
    }
    cplx result[TOGETHER];
    UNROLL
    for (int c = 0; c < count; c++)
        result[c] = cscale(splat(a->factor), sums[c]);
    for (int lane = 0; lane < LANES && first_row + lane < SPINOR * a->spinors; lane++) {
        UNROLL
        for (int c = 0; c < count; c++) {
            const int column = a->launch.columns.index[slot + c];
            scalar re = LANE(result[c].re, lane), im = LANE(result[c].im, lane);
            if (a->y.data) {
                const scalar *y = row_at(a->y, a->spinors, site, first_row + lane, column);
                re += a->y_factor * y[0];
                im += a->y_factor * y[LANES];
            }
            scalar *out = row_at(a->out, a->spinors, site, first_row + lane, column);
            out[0] = re;
            out[LANES] = im;
        }
    }
}

INLINE void dense_item(const struct dense_args *a, struct work work)
{
    int slot = work.first_slot;
#ifndef GPU_LAYOUT
    for (; slot + TOGETHER <= work.end_slot; slot += TOGETHER)
        dense_columns(a, work.item, slot, TOGETHER);
    for (; slot + TOGETHER / 2 <= work.end_slot; slot += TOGETHER / 2)
        dense_columns(a, work.item, slot, TOGETHER / 2);
#endif
    for (; slot < work.end_slot; slot++)
        dense_columns(a, work.item, slot, 1);
}

INLINE void coarse_pack_item(const struct coarse_pack_args *a, struct work work)
{
    int direction = 0;
    while (work.item >= a->face_first[direction + 1] * a->spinors)
        direction++;
    const int first = a->face_first[direction] * a->spinors,
              count = a->face_first[direction + 1] * a->spinors - first;
    const int place =
        (a->face_source[work.item / a->spinors] >> NEIGHBOUR_SHIFT) * a->spinors + work.item % a->spinors;
    for (int slot = work.first_slot; slot < work.end_slot; slot++)
        for (int w = 0; w < WORDS; w++)
            a->faces[direction][((size_t)slot * count + work.item - first) * WORDS + w] =
                *word_at(a->in, place, a->launch.columns.index[slot], WORDS, w);
}

INLINE void collect_item(const struct collect_args *a, struct work work)
{
    const int site = work.item / a->strips, first_row = work.item % a->strips * LANES;
    cplx record[SPINOR];
    UNROLL
    for (int k = 0; k < SPINOR; k++) {
        record[k] = cplx_zero();
        for (int lane = 0; lane < LANES && first_row + lane < SPINOR * a->spinors; lane++) {
            const scalar *from = row_at(a->from, a->spinors, site, first_row + lane, k);
            LANE(record[k].re, lane) = from[0];
            LANE(record[k].im, lane) = from[LANES];
        }
    }
    store_record(a->matrices, work.item, a->record, record, SPINOR, false);
}

INLINE scalar *entry_at(const struct square_args *a, struct view f, int item, int row, int column)
{
    const int per_site = SPINOR / a->width;
    return row_at(f, a->spinors, item / per_site,
                  row / a->width * SPINOR + item % per_site * a->width + row % a->width, column);
}

INLINE void unit_columns_item(const struct square_args *a, struct work work)
{
    for (int column = 0; column < a->result.columns; column++) {
        for (int row = 0; row < a->width * a->spinors; row++) {
            scalar *entry = entry_at(a, a->result, work.item, row, column);
            entry[0] = (scalar)(row == a->first + column);
            entry[LANES] = 0;
        }
    }
}

/* In the rows from `first` to `end`: column `to` = keep column `to` - (re + i im) column `from`. */
INLINE void mix_columns(const struct square_args *a, struct view f, int item, int first, int end, int to,
                        scalar keep, int from, scalar re, scalar im)
{
    const ptrdiff_t apart = word_at(f, 0, to, WORDS, 0) - word_at(f, 0, from, WORDS, 0);
    for (int spinor = first / a->width; spinor * a->width < end; spinor++) {
        const int place = item / (SPINOR / a->width) * a->spinors + spinor,
                  offset = item % (SPINOR / a->width) * a->width;
        for (int i = offset; i < offset + a->width; i++) {
            scalar *source = word_at(f, place, from, WORDS, 2 * i), *target = source + apart;
            const scalar source_re = source[0], source_im = source[LANES];
            target[0] = keep * target[0] - (re * source_re - im * source_im);
            target[LANES] = keep * target[LANES] - (re * source_im + im * source_re);
        }
    }
}

/* Gauss-Jordan elimination by columns, repeated on `result`, which starts as 1. For a whole site that ends as
 * the inverse; no pivoting is needed, as the real part of a coarse site term is positive at any useful mass.
 * For a chirality the matrix is a Gram matrix G, and elimination to the right alone leaves C with C^+ G C
 * = 1. A pivot is then kept above the rounding of its diagonal, so that dependent vectors give noise and not
 * infinity. */
INLINE void eliminate_item(const struct square_args *a, struct work work)
{
    const int size = a->width * a->spinors, item = work.item;
    const bool gram = a->width < SPINOR;
    for (int j = 0; gram && j < size; j++)
        *entry_at(a, a->matrix, item, j, j) =
            *entry_at(a, a->matrix, item, j, j) * (1 + 0x1p-19F) + 0x1p-100F;
    for (int j = 0; j < size; j++) {
        const scalar *pivot = entry_at(a, a->matrix, item, j, j);
        const scalar norm2 = pivot[0] * pivot[0] + pivot[LANES] * pivot[LANES];
        const scalar re = gram ? 1 / sqrtf(fabsf(pivot[0])) : pivot[0] / norm2,
                     im = gram ? 0 : -pivot[LANES] / norm2;
        mix_columns(a, a->matrix, item, j, size, j, 0, j, -re, -im);
        mix_columns(a, a->result, item, 0, j + 1, j, 0, j, -re, -im);
        for (int m = gram ? j + 1 : 0; m < size; m++) {
            const scalar *entry = entry_at(a, a->matrix, item, j, m);
            const scalar scale = gram ? re : 1, factor_re = scale * entry[0],
                         factor_im = scale * entry[LANES];
            if (m == j)
                continue;
            mix_columns(a, a->matrix, item, j, size, m, 1, j, factor_re, factor_im);
            mix_columns(a, a->result, item, 0, j + 1, m, 1, j, factor_re, factor_im);
        }
    }
}

KERNEL(dense, dense_item, struct dense_args, 0)
KERNEL(coarse_pack, coarse_pack_item, struct coarse_pack_args, 0)
KERNEL(collect, collect_item, struct collect_args, 0)
KERNEL(unit_columns, unit_columns_item, struct square_args, 0)
KERNEL(eliminate, eliminate_item, struct square_args, 0)

KERNEL_TABLE(coarse_kernels) = {ENTRY(dense), ENTRY(coarse_pack), ENTRY(collect), ENTRY(unit_columns),
                                ENTRY(eliminate)};
