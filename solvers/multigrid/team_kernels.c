/* Restriction and prolongation on a GPU: see struct teams. */
#include "solvers/multigrid/aggregate_kernels.h"

#ifdef GPU_LAYOUT
#include "lib/device/kernel.h"
#include "lib/device/team.h"

/* Where a spinor of the coarse field is. */
struct coarse_place {
    struct view field;
    int item;
};

INLINE struct coarse_place coarse_place_of(const struct aggregate_args *a, int aggregate, int spinor)
{
    const int parity = aggregate >= a->coarse_sites;
    return {a->coarse[parity], (aggregate - parity * a->coarse_sites) * a->spinors + spinor};
}

INLINE void clear_spinor(cplx *v)
{
    UNROLL
    for (int i = 0; i < SPINOR; i++)
        v[i] = cplx_zero();
}

INLINE void add_spinor(cplx *sum, struct view f, int item, int column)
{
    cplx v[SPINOR];
    load_unpacked(v, SPINOR, f, item, column);
    UNROLL
    for (int i = 0; i < SPINOR; i++)
        sum[i] = cadd(sum[i], v[i]);
}

/* `sum` is the restriction from one parity of the finer level. */
INLINE void deliver(const struct aggregate_args *a, int aggregate, int spinor, int column, cplx *sum)
{
    const struct coarse_place to = coarse_place_of(a, aggregate, spinor);
    if (a->adding)
        add_spinor(sum, to.field, to.item, column);
    store_unpacked(to.field, to.item, column, sum, SPINOR, false);
}

/* sum += vectors^+ fine at one item, in each chirality, for the vectors of one coarse spinor */
INLINE void add_projection(cplx *sum, const struct aggregate_args *a, int item, int spinor, int column)
{
    cplx v[SPINOR];
    load_record(v, SPINOR, a->fine, item, column);
    UNROLL
    for (int n = 0; n < VECTORS_PER_SPINOR; n++) {
        cplx vector[SPINOR];
        const real unit = load_in_units(vector, SPINOR, a->vectors, item, VECTORS_PER_SPINOR * spinor + n);
        UNROLL
        for (int first = 0; first < SPINOR; first += SPINOR / 2) {
            cplx product = cplx_zero();
            UNROLL
            for (int i = first; i < first + SPINOR / 2; i++)
                product = cconj_mul_add(product, vector[i], v[i]);
            sum[first + n] = cadd(sum[first + n], cscale(unit, product));
        }
    }
}

/* Items count through a warp's threads, the spinors, the warps of a piece, and the pieces. So the warps that
 * read the same fine sites run together. */
INLINE void project_item(const struct aggregate_args *a, struct work work)
{
    const struct teams *teams = &a->teams;
    const int column = a->launch.columns.index[work.first_slot];
    const int warp = work.item / WARP, spinor = warp % a->spinors;
    const int thread = warp / a->spinors * WARP + work.item % WARP; /* among those of this spinor */
    const int aggregates = 2 * a->coarse_sites, in_a_turn = aggregates * TEAM;
    const int piece = thread / in_a_turn, seat = thread % in_a_turn;

    cplx sum[SPINOR];
    clear_spinor(sum);
    NO_UNROLL
    for (int turn = piece * teams->turns; turn < (piece + 1) * teams->turns; turn++) {
        const int item = teams->items[turn * in_a_turn + seat];
        if (item >= 0)
            add_projection(sum, a, item, spinor, column);
    }
    UNROLL
    for (int i = 0; i < SPINOR; i++)
        sum[i] = cplx_of(team_sum(sum[i].re), team_sum(sum[i].im));

    if (seat % TEAM != 0)
        return;
    const int aggregate = teams->aggregate_at[seat / TEAM];
    if (teams->pieces == 1)
        deliver(a, aggregate, spinor, column, sum);
    else
        store_unpacked(a->shares, (piece * aggregates + aggregate) * a->spinors + spinor, column, sum, SPINOR,
                       false);
}

/* An item is one spinor of an aggregate, which adds up its shares. */
INLINE void gather_item(const struct aggregate_args *a, struct work work)
{
    const int column = a->launch.columns.index[work.first_slot];
    cplx sum[SPINOR];
    clear_spinor(sum);
    for (int piece = 0; piece < a->teams.pieces; piece++)
        add_spinor(sum, a->shares, piece * a->launch.count + work.item, column);
    deliver(a, work.item / a->spinors, work.item % a->spinors, column, sum);
}

/* fine = vectors coarse, at one fine item */
INLINE void expand_item(const struct aggregate_args *a, struct work work)
{
    const int column = a->launch.columns.index[work.first_slot];
    const struct coarse_place from = coarse_place_of(a, a->teams.aggregate_of[work.item], 0);
    cplx sum[SPINOR];
    clear_spinor(sum);
    NO_UNROLL
    for (int spinor = 0; spinor < a->spinors; spinor++) {
        cplx coefficients[SPINOR];
        load_unpacked(coefficients, SPINOR, from.field, from.item + spinor, column);
        UNROLL
        for (int n = 0; n < VECTORS_PER_SPINOR; n++) {
            cplx vector[SPINOR];
            const real unit =
                load_in_units(vector, SPINOR, a->vectors, work.item, VECTORS_PER_SPINOR * spinor + n);
            UNROLL
            for (int first = 0; first < SPINOR; first += SPINOR / 2) {
                const cplx factor = cscale(unit, coefficients[first + n]);
                UNROLL
                for (int i = first; i < first + SPINOR / 2; i++)
                    sum[i] = cmul_add(sum[i], factor, vector[i]);
            }
        }
    }
    store_record(a->fine, work.item, column, sum, SPINOR, true);
}

KERNEL(project, project_item, struct aggregate_args, 0)
KERNEL(gather_shares, gather_item, struct aggregate_args, 0)
KERNEL(expand, expand_item, struct aggregate_args, 0)

KERNEL_TABLE(aggregate_kernels) = {ENTRY(project), ENTRY(gather_shares), ENTRY(expand), {}};
#endif
