#include "lib/fields/bases/shared_basis_kernels.h"

#include "lib/device/kernel.h"

#if STORAGE_BITS == 16 /* no shared basis has that precision */
KERNEL_TABLE(shared_basis_kernels) = {{NULL, 0}, {NULL, 0}, {NULL, 0}, {NULL, 0}, {NULL, 0}};
#else

/* A tile of sums stays in registers. It has COLUMNS_IN_A_TILE columns, and so many rows. */
#if defined(GPU_LAYOUT)
enum { VECTORS_IN_A_TILE = VECTORS_IN_A_GPU_TILE, NUMBERS_IN_A_TILE = TRIPLE };
#elif TARGET_LANES == 16 || TARGET_LANES == 4 /* these have 32 registers */
enum { VECTORS_IN_A_TILE = 3, NUMBERS_IN_A_TILE = TRIPLE };
#else
enum { VECTORS_IN_A_TILE = 1, NUMBERS_IN_A_TILE = 1 };
#endif

/* The vectors that a CPU adds to a piece of the batch in one pass: its prefetchers follow so many streams. */
enum { VECTORS_IN_A_PASS = 12 };

struct piece {
    int begin, end, step;
};

INLINE int smaller(int a, int b)
{
    return a < b ? a : b;
}

/* A number past the last stands for the last, so the edge of a matrix needs no tile of its own. */
INLINE cplx *vector_of(const struct vector_run *run, int number)
{
    const int place = run->first + smaller(number, run->count - 1);
    return (cplx *)(place < run->head_length ? run->head + place * run->stride
                                             : run->tail + (place - run->head_length) * run->stride);
}

INLINE int column_in(const struct triple_batch *batch, int slot)
{
    return batch->listed.index[smaller(slot, batch->listed.count - 1)];
}

#ifdef GPU_LAYOUT
INLINE struct piece piece_of(const struct shared_basis_args *a, int number)
{
    const struct piece piece = {a->batch.first + number, a->batch.end, a->pieces};
    return piece;
}

INLINE size_t place_in_vector(const struct vector_run *run, int triple, int k)
{
    return (size_t)k * run->triples + triple;
}

INLINE cplx *in_batch(const struct triple_batch *batch, int column, int triple, int k)
{
    return (cplx *)batch->data + (size_t)(TRIPLE * column + k) * (batch->end - batch->first) +
           (triple - batch->first);
}

INLINE cplx fetch(const cplx *from)
{
    const word_pair pair = *(const word_pair *)from;
    return cplx_of(pair.x, pair.y);
}

INLINE void deposit(cplx *to, cplx z)
{
    word_pair pair;
    pair.x = z.re;
    pair.y = z.im;
    *(word_pair *)to = pair;
}

#else
INLINE struct piece piece_of(const struct shared_basis_args *a, int number)
{
    const int64_t triples = a->batch.end - a->batch.first;
    return (struct piece){.begin = a->batch.first + (int)(triples * number / a->pieces),
                          .end = a->batch.first + (int)(triples * (number + 1) / a->pieces),
                          .step = 1};
}

INLINE size_t place_in_vector(const struct vector_run *run, int triple, int k)
{
    (void)run;
    return (size_t)TRIPLE * triple + k;
}

INLINE cplx *in_batch(const struct triple_batch *batch, int column, int triple, int k)
{
    const size_t own = triple - batch->first, item = own >> batch->record_shift;
    const size_t within_record = own - (item << batch->record_shift);
    return (cplx *)batch->data +
           TRIPLE * (((item * batch->columns + column) << batch->record_shift) + within_record) + k;
}

INLINE cplx fetch(const cplx *from)
{
    return *from;
}

INLINE void deposit(cplx *to, cplx z)
{
    *to = z;
}
#endif

INLINE void fetch_early(const cplx *number)
{
#if TARGET_LANES > 1
    UNROLL
    for (int at = 0; at < (int)sizeof *number; at += CACHE_LINE)
        prefetch((const char *)number + at, SECOND_CACHE);
#else
    (void)number;
#endif
}

INLINE double sum_of_lanes(real value)
{
    double sum = 0;
    for (int lane = 0; lane < LANES; lane++)
        sum += LANE(value, lane);
    return sum;
}

/* ---- Products ---- */

INLINE void multiply_tile(const struct shared_basis_args *a, int piece_number, int first_vector,
                          int first_slot)
{
    const struct piece piece = piece_of(a, piece_number);
    const cplx *vector[VECTORS_IN_A_TILE], *next[VECTORS_IN_A_TILE];
    cplx sum[VECTORS_IN_A_TILE][COLUMNS_IN_A_TILE];
    UNROLL
    for (int i = 0; i < VECTORS_IN_A_TILE; i++) {
        vector[i] = vector_of(&a->vectors, first_vector + i);
        next[i] = vector_of(&a->vectors, first_vector + VECTORS_IN_A_TILE + i);
        UNROLL
        for (int c = 0; c < COLUMNS_IN_A_TILE; c++)
            sum[i][c] = cplx_zero();
    }
    for (int triple = piece.begin; triple < piece.end; triple += piece.step) {
        NO_UNROLL
        for (int k = 0; k < TRIPLE; k++) {
            const size_t place = place_in_vector(&a->vectors, triple, k);
            cplx v[VECTORS_IN_A_TILE];
            UNROLL
            for (int i = 0; i < VECTORS_IN_A_TILE; i++) {
                v[i] = fetch(vector[i] + place);
                fetch_early(next[i] + place);
            }
            UNROLL
            for (int c = 0; c < COLUMNS_IN_A_TILE; c++) {
                const cplx w = fetch(in_batch(&a->batch, column_in(&a->batch, first_slot + c), triple, k));
                UNROLL
                for (int i = 0; i < VECTORS_IN_A_TILE; i++)
                    sum[i][c] = cconj_mul_add(sum[i][c], v[i], w);
            }
        }
    }

    const int slots = a->batch.listed.count;
    UNROLL
    for (int i = 0; i < VECTORS_IN_A_TILE; i++) {
        UNROLL
        for (int c = 0; c < COLUMNS_IN_A_TILE; c++) {
            const size_t entry = (size_t)(first_vector + i) * slots + first_slot + c;
            if (first_vector + i < a->vectors.count && first_slot + c < slots)
                store_dcomplex(&a->partials[entry * a->pieces + piece_number],
                               dcomplex_of(sum_of_lanes(sum[i][c].re), sum_of_lanes(sum[i][c].im)));
        }
    }
}

/* A CPU keeps its piece of the batch in the cache, while the basis passes by once. */
INLINE void multiply_piece(const struct shared_basis_args *a, struct work work)
{
#ifdef GPU_LAYOUT
    multiply_tile(a, work.item, work.set * VECTORS_IN_A_TILE, work.first_slot * COLUMNS_IN_A_TILE);
#else
    for (int vector = 0; vector < a->vectors.count; vector += VECTORS_IN_A_TILE)
        for (int tile = work.first_slot; tile < work.end_slot; tile++)
            multiply_tile(a, work.item, vector, tile * COLUMNS_IN_A_TILE);
#endif
}

INLINE void add_piece(const struct shared_basis_args *a, struct work work)
{
    for (int slot = work.first_slot; slot < work.end_slot && a->launch.summing; slot++) {
        const size_t entry = (size_t)work.set * a->launch.columns.count + slot;
        const dcomplex part = load_dcomplex(&a->partials[entry * a->pieces + work.item]);
        /* NOLINTNEXTLINE(clang-analyzer-core.uninitialized.Assign): a summing launch has cleared them */
        LANE(sums_of(work, slot)[0], 0) += part.re;
        LANE(sums_of(work, slot)[1], 0) += part.im;
    }
}

/* ---- Combinations ---- */

/* The terms from `begin` to `end`. Those before them are in the batch already. */
INLINE void combine_tile(const struct shared_basis_args *a, int triple, int first_k, int first_slot,
                         int begin, int end)
{
    const int slots = a->batch.listed.count;
    const dcomplex *weights[COLUMNS_IN_A_TILE];
    cplx sum[COLUMNS_IN_A_TILE][NUMBERS_IN_A_TILE];
    UNROLL
    for (int c = 0; c < COLUMNS_IN_A_TILE; c++) {
        const int column = column_in(&a->batch, first_slot + c);
        weights[c] = a->weights + (size_t)smaller(first_slot + c, slots - 1) * a->vectors.count;
        UNROLL
        for (int k = 0; k < NUMBERS_IN_A_TILE; k++)
            sum[c][k] = begin ? fetch(in_batch(&a->batch, column, triple, first_k + k)) : cplx_zero();
    }
    for (int i = begin; i < end; i++) {
        const cplx *vector = vector_of(&a->vectors, i);
        cplx v[NUMBERS_IN_A_TILE];
        UNROLL
        for (int k = 0; k < NUMBERS_IN_A_TILE; k++) {
            v[k] = fetch(vector + place_in_vector(&a->vectors, triple, first_k + k));
            fetch_early(vector + place_in_vector(&a->vectors, triple + 2, first_k + k));
        }
        UNROLL
        for (int c = 0; c < COLUMNS_IN_A_TILE; c++) {
            const cplx weight = cplx_splat(load_dcomplex(&weights[c][i]));
            UNROLL
            for (int k = 0; k < NUMBERS_IN_A_TILE; k++)
                sum[c][k] = cmul_add(sum[c][k], weight, v[k]);
        }
    }
    UNROLL
    for (int c = 0; c < COLUMNS_IN_A_TILE; c++) {
        UNROLL
        for (int k = 0; k < NUMBERS_IN_A_TILE; k++)
            if (first_slot + c < slots)
                deposit(in_batch(&a->batch, column_in(&a->batch, first_slot + c), triple, first_k + k),
                        sum[c][k]);
    }
}

INLINE void combine_piece(const struct shared_basis_args *a, struct work work)
{
    const struct piece piece = piece_of(a, work.item);
    const int count = a->vectors.count;
#ifdef GPU_LAYOUT
    const int at_once = count;
#else
    const int at_once = VECTORS_IN_A_PASS;
#endif
    for (int begin = 0; begin < count; begin += at_once)
        for (int triple = piece.begin; triple < piece.end; triple += piece.step)
            for (int tile = work.first_slot; tile < work.end_slot; tile++)
                for (int k = 0; k < TRIPLE; k += NUMBERS_IN_A_TILE)
                    combine_tile(a, triple, k, tile * COLUMNS_IN_A_TILE, begin,
                                 smaller(begin + at_once, count));
}

/* ---- Copies and noise ---- */

INLINE void copy_piece(const struct shared_basis_args *a, struct work work)
{
    const struct piece piece = piece_of(a, work.item);
    const int end_slot = smaller(work.end_slot * COLUMNS_IN_A_TILE, a->batch.listed.count);
    for (int slot = work.first_slot * COLUMNS_IN_A_TILE; slot < end_slot; slot++) {
        for (int triple = piece.begin; triple < piece.end; triple += piece.step) {
            UNROLL
            for (int k = 0; k < TRIPLE; k++) {
                cplx *own = vector_of(&a->vectors, slot) + place_in_vector(&a->vectors, triple, k);
                cplx *other = in_batch(&a->batch, column_in(&a->batch, slot), triple, k);
                deposit(a->fills_basis ? own : other, fetch(a->fills_basis ? other : own));
            }
        }
    }
}

/* SplitMix64's mixing of a counter. */
INLINE uint64_t mixed(uint64_t counter)
{
    uint64_t z = (counter + 1) * 0x9e3779b97f4a7c15U;
    z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9U;
    z = (z ^ z >> 27) * 0x94d049bb133111ebU;
    return z ^ z >> 31;
}

INLINE void noise_piece(const struct shared_basis_args *a, struct work work)
{
    const struct piece piece = piece_of(a, work.item);
    const int end_slot = smaller(work.end_slot * COLUMNS_IN_A_TILE, a->batch.listed.count);
    for (int slot = work.first_slot * COLUMNS_IN_A_TILE; slot < end_slot; slot++) {
        const uint64_t start = mixed(a->seed * MAX_COLUMNS + slot);
        for (int triple = piece.begin; triple < piece.end; triple += piece.step) {
            for (int k = 0; k < TRIPLE; k++) {
                cplx z = cplx_zero();
                for (int lane = 0; lane < LANES; lane++) {
                    const uint64_t word = mixed(start + ((uint64_t)triple * TRIPLE + k) * LANES + lane);
                    LANE(z.re, lane) = (scalar)(int32_t)(word >> 32) * 0x1p-31F;
                    LANE(z.im, lane) = (scalar)(int32_t)word * 0x1p-31F;
                }
                deposit(in_batch(&a->batch, column_in(&a->batch, slot), triple, k), z);
            }
        }
    }
}

KERNEL(shared_multiply, multiply_piece, struct shared_basis_args, 0)
KERNEL(shared_add_pieces, add_piece, struct shared_basis_args, 2)
KERNEL(shared_combine, combine_piece, struct shared_basis_args, 0)
KERNEL(shared_copy, copy_piece, struct shared_basis_args, 0)
KERNEL(shared_noise, noise_piece, struct shared_basis_args, 0)
KERNEL_TABLE(shared_basis_kernels) = {.multiply = ENTRY(shared_multiply),
                                      .add_pieces = ENTRY(shared_add_pieces),
                                      .combine = ENTRY(shared_combine),
                                      .copy = ENTRY(shared_copy),
                                      .noise = ENTRY(shared_noise)};
#endif
