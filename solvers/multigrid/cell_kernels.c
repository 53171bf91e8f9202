/* Restriction and prolongation on a CPU: see struct cells. */
#include "solvers/multigrid/aggregate_kernels.h"

#ifndef GPU_LAYOUT
#include "lib/device/kernel.h"

/* AVX2 restricts in 16-bit integers. AVX-512 has no such products on Xeon Phi. */
#if FEW_REGISTERS && STORAGE_BITS == 16
#define PROJECTS_PAIRS
#include "lib/device/pairs.h"
#endif

enum { GROUP = VECTORS_PER_SPINOR, WORDS = 2 * SPINOR };

/* The null vectors of one coarse spinor, which are unpacked once for all columns. */
struct group {
    cplx vector[GROUP][SPINOR];
};

INLINE void unpack_group(struct group *group, const struct aggregate_args *a, int item, int spinor)
{
    for (int n = 0; n < GROUP; n++)
        load_record(group->vector[n], SPINOR, a->vectors, item, GROUP * spinor + n);
}

INLINE const cplx *vector_of(const struct group *group, int n)
{
    return (const cplx *)untraced(group->vector[n]);
}

/* Fetches a part of the group that is due next. The columns and their chiralities share that out. */
INLINE void prefetch_group(const struct aggregate_args *a, int item, int spinor, int slot, int chirality)
{
#if TARGET_LANES > 1
    enum { LINES = sizeof(real) * GROUP * WORDS_OF(SPINOR) / CACHE_LINE };
    const int parts = 2 * a->launch.columns.count, lines = (LINES + parts - 1) / parts;
    const char *next = (const char *)record_of(a->vectors, item, GROUP * spinor, WORDS_OF(SPINOR));
    next += (2 * slot + chirality) * lines * CACHE_LINE;
    for (int line = 0; line < lines; line++)
        prefetch(next + line * CACHE_LINE, SECOND_CACHE);
#else
    (void)a, (void)item, (void)spinor, (void)slot, (void)chirality;
#endif
}

INLINE void clear_sums(cplx (*sums)[SPINOR], struct work work)
{
    for (int slot = work.first_slot; slot < work.end_slot; slot++) {
        UNROLL
        for (int i = 0; i < SPINOR; i++)
            sums[slot][i] = cplx_zero();
    }
}

/* A restriction's shares have the words of each lane together, so that an aggregate gathers whole cache
 * lines. */
INLINE scalar *share_of(const struct aggregate_args *a, int item, int lane, int column)
{
    return (scalar *)record_of(a->shares, item, column, WORDS) + lane * WORDS;
}

INLINE void store_shares(const struct aggregate_args *a, int item, int column, const cplx *sums)
{
    for (int lane = 0; lane < LANES; lane++) {
        scalar *share = share_of(a, item, lane, column);
        UNROLL
        for (int i = 0; i < SPINOR; i++) {
            share[2 * i] = LANE(sums[i].re, lane);
            share[2 * i + 1] = LANE(sums[i].im, lane);
        }
    }
}

/* project_chirality: sum[n] += vector n^+ fine, in one chirality, whose six numbers stay in registers. */

#ifdef PROJECTS_PAIRS
/* Re(a^+ b) in their steps. The products of three pairs fit 32 bits. */
INLINE real dot_of_chirality(const real *a, const pairs *b)
{
    int32s part[2] = {pair_dot((pairs)a[0], b[0]), pair_dot((pairs)a[1], b[1])};
    UNROLL
    for (int i = 2; i < GROUP; i++)
        part[i % 2] = pair_dot_add(part[i % 2], (pairs)a[i], b[i]);
    return CONVERT(part[0], real) + CONVERT(part[1], real);
}

/* The vectors are as they are stored. */
INLINE void project_chirality(cplx *sum, const real *vectors, const real *fine, int chirality)
{
    pairs v[GROUP], turned[GROUP]; /* the latter is -i v */
    UNROLL
    for (int i = 0; i < GROUP; i++) {
        v[i] = (pairs)fine[GROUP * chirality + i];
        turned[i] = pair_conjugate(pair_swapped(v[i]));
    }
    const real step = step_size(fine);
    NO_UNROLL
    for (int n = 0; n < GROUP; n++) {
        const real *vector = vectors + n * WORDS_OF(SPINOR), unit = step_size(vector) * step;
        sum[n].re += unit * dot_of_chirality(vector + GROUP * chirality, v);
        sum[n].im += unit * dot_of_chirality(untraced(vector + GROUP * chirality), turned);
    }
}
#else
INLINE void project_chirality(cplx *sum, const struct group *group, const real *fine, int chirality)
{
    cplx v[GROUP];
    UNROLL
    for (int i = 0; i < GROUP; i++)
        v[i] = spinor_number(fine, GROUP * chirality + i);
    UNROLL
    for (int n = 0; n < GROUP; n++) {
        const cplx *vector = vector_of(group, n) + GROUP * chirality;
        cplx part = sum[n];
        UNROLL
        for (int i = 0; i < GROUP; i++)
            part = cconj_mul_add(part, vector[i], v[i]);
        sum[n] = part;
    }
}
#endif

/* shares = vectors^+ fine, in each chirality, summed over a cell. */
INLINE void project_item(const struct aggregate_args *a, struct work work)
{
    const int cell = work.item / a->spinors, spinor = work.item % a->spinors,
              end = a->cells.first_item[cell + 1];
    cplx sums[MAX_COLUMNS][SPINOR];
    clear_sums(sums, work);
    for (int at = a->cells.first_item[cell]; at < end; at++) {
        const int item = a->cells.items[at], next = a->cells.items[at + (at + 1 < end)];
#ifdef PROJECTS_PAIRS
        const real *vectors = record_of(a->vectors, item, GROUP * spinor, WORDS_OF(SPINOR));
#else
        struct group group, *vectors = &group;
        unpack_group(&group, a, item, spinor);
#endif
        for (int slot = work.first_slot; slot < work.end_slot; slot++) {
            const int column = a->launch.columns.index[slot];
            const real *fine = record_of(a->fine, item, column, WORDS_OF(SPINOR));
            prefetch_record(a->fine, next, column, WORDS_OF(SPINOR));
            NO_UNROLL
            for (int chirality = 0; chirality < 2; chirality++) {
                prefetch_group(a, next, spinor, slot, chirality);
                project_chirality(sums[slot] + GROUP * chirality, vectors, fine, chirality);
            }
        }
    }
    for (int slot = work.first_slot; slot < work.end_slot; slot++)
        store_shares(a, work.item, a->launch.columns.index[slot], sums[slot]);
}

/* An item is one spinor of an aggregate, which adds up its shares. */
INLINE void gather_item(const struct aggregate_args *a, struct work work)
{
    const int aggregate = work.item / a->spinors, spinor = work.item % a->spinors;
    const bool odd = aggregate >= a->coarse_sites;
    const struct view coarse = odd ? a->coarse[1] : a->coarse[0];
    const int place = work.item - odd * a->coarse_sites * a->spinors;
    for (int slot = work.first_slot; slot < work.end_slot; slot++) {
        const int column = a->launch.columns.index[slot];
        scalar sum[WORDS];
        UNROLL
        for (int w = 0; w < WORDS; w++)
            sum[w] = a->adding ? *word_at(coarse, place, column, WORDS, w) : 0;
        for (int at = a->cells.first_member[aggregate]; at < a->cells.first_member[aggregate + 1]; at++) {
            const int member = a->cells.members[at];
            const scalar *share = share_of(a, member / LANES * a->spinors + spinor, member % LANES, column);
            UNROLL
            for (int w = 0; w < WORDS; w++)
                sum[w] += share[w];
        }
        UNROLL
        for (int w = 0; w < WORDS; w++)
            *word_at(coarse, place, column, WORDS, w) = sum[w];
    }
}

/* Each lane of a cell gets a copy of its aggregate's coefficients. */
INLINE void spread_item(const struct aggregate_args *a, struct work work)
{
    const int cell = work.item / a->spinors, spinor = work.item % a->spinors;
    for (int slot = work.first_slot; slot < work.end_slot; slot++) {
        const int column = a->launch.columns.index[slot];
        for (int lane = 0; lane < LANES; lane++) {
            const int aggregate = a->cells.aggregate[cell * LANES + lane];
            const bool odd = aggregate >= a->coarse_sites;
            const int place = (aggregate - odd * a->coarse_sites) * a->spinors + spinor;
            UNROLL
            for (int w = 0; w < WORDS; w++)
                *word_at(a->shares, work.item * LANES + lane, column, WORDS, w) =
                    aggregate < 0 ? 0 : *word_at(odd ? a->coarse[1] : a->coarse[0], place, column, WORDS, w);
        }
    }
}

/* sum += the vectors times their shares, in one chirality, whose six numbers stay in registers. */
INLINE void expand_chirality(cplx *sum, const struct group *group, const cplx *shares, int chirality)
{
    cplx v[GROUP];
    UNROLL
    for (int i = 0; i < GROUP; i++)
        v[i] = sum[i];
    NO_UNROLL
    for (int n = 0; n < GROUP; n++) {
        const cplx *vector = vector_of(group, n) + GROUP * chirality, share = shares[n];
        UNROLL
        for (int i = 0; i < GROUP; i++)
            v[i] = cmul_add(v[i], share, vector[i]);
    }
    UNROLL
    for (int i = 0; i < GROUP; i++)
        sum[i] = v[i];
}

/* fine = vectors shares. Items go by in the order of the cells, whose shares then stay in the cache. */
INLINE void expand_item(const struct aggregate_args *a, struct work work)
{
    const int item = a->cells.items[work.item], cell = a->cells.cell_of[item];
    const int next = a->cells.items[work.item + (work.item + 1 < a->fine.items)];
    cplx sums[MAX_COLUMNS][SPINOR];
    clear_sums(sums, work);
    for (int spinor = 0; spinor < a->spinors; spinor++) {
        struct group group;
        unpack_group(&group, a, item, spinor);
        for (int slot = work.first_slot; slot < work.end_slot; slot++) {
            const cplx *shares = (const cplx *)record_of(a->shares, cell * a->spinors + spinor,
                                                         a->launch.columns.index[slot], WORDS);
            NO_UNROLL
            for (int chirality = 0; chirality < 2; chirality++) {
                prefetch_group(a, next, spinor, slot, chirality);
                expand_chirality(sums[slot] + GROUP * chirality, &group, shares + GROUP * chirality,
                                 chirality);
            }
        }
    }
    for (int slot = work.first_slot; slot < work.end_slot; slot++)
        store_record(a->fine, item, a->launch.columns.index[slot], sums[slot], SPINOR, true);
}

KERNEL(project, project_item, struct aggregate_args, 0)
KERNEL(gather_shares, gather_item, struct aggregate_args, 0)
KERNEL(spread, spread_item, struct aggregate_args, 0)
KERNEL(expand, expand_item, struct aggregate_args, 0)

KERNEL_TABLE(aggregate_kernels) = {ENTRY(project), ENTRY(gather_shares), ENTRY(expand), ENTRY(spread)};
#endif
