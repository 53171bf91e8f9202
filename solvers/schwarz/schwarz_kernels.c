#include "solvers/schwarz/schwarz_kernels.h"

#include "lib/device/kernel.h"
#include "lib/device/team.h"

/* t^+ r and t^+ t, each in two chains of additions, which a processor overlaps. */
struct products {
    cplx t_r[2];
    real t_t[2];
};

/* The floor guards a block that is empty. */
INLINE struct products no_products(void)
{
    const struct products products = {{cplx_zero(), cplx_zero()}, {splat(0x1p-100F), splat(0)}};
    return products;
}

INLINE void add_products(struct products *sum, const struct minimise_args *a, int item, int column)
{
    cplx r[SPINOR], t[SPINOR];
    prefetch_record(a->r, item + 1, column, WORDS_OF(SPINOR));
    prefetch_record(a->t, item + 1, column, WORDS_OF(SPINOR));
    load_record(r, SPINOR, a->r, item, column);
    load_record(t, SPINOR, a->t, item, column);
    UNROLL
    for (int i = 0; i < SPINOR; i++) {
        sum->t_r[i & 1] = cconj_mul_add(sum->t_r[i & 1], t[i], r[i]);
        sum->t_t[i & 1] += cnorm2(t[i]);
    }
}

/* x += alpha r;  r -= alpha t */
INLINE void take_step(const struct minimise_args *a, cplx alpha, int item, int column)
{
    cplx r[SPINOR], v[SPINOR];
    prefetch_record(a->x, item + 1, column, WORDS_OF(SPINOR));
    load_record(r, SPINOR, a->r, item, column);
    load_record(v, SPINOR, a->x, item, column);
    UNROLL
    for (int i = 0; i < SPINOR; i++)
        v[i] = cmul_add(v[i], alpha, r[i]);
    store_record(a->x, item, column, v, SPINOR, false);
    if (a->last)
        return;
    load_record(v, SPINOR, a->t, item, column);
    UNROLL
    for (int i = 0; i < SPINOR; i++)
        r[i] = cmul_sub(r[i], alpha, v[i]);
    store_record(a->r, item, column, r, SPINOR, false);
}

#ifdef GPU_LAYOUT
INLINE void sum_over_team(cplx share[SHARE_RECORD])
{
    share[0] = cplx_of(team_sum(share[0].re), team_sum(share[0].im));
    share[1].re = team_sum(share[1].re);
}

INLINE void block_products_item(const struct minimise_args *a, struct work work)
{
    const int column = a->launch.columns.index[work.first_slot];
    struct products own = no_products();
    add_products(&own, a, work.item, column);
    cplx share[SHARE_RECORD] = {cadd(own.t_r[0], own.t_r[1]), cplx_of(own.t_t[0] + own.t_t[1], 0)};
    sum_over_team(share);
    if (work.item % TEAM == 0)
        store_unpacked(a->shares, work.item / TEAM, column, share, SHARE_RECORD, false);
}

/* All teams of a block add the same shares in the same order, and so get the same alpha. */
INLINE void minimise_item(const struct minimise_args *a, struct work work)
{
    const int column = a->launch.columns.index[work.first_slot];
    const int teams = a->sites / TEAM, first_team = work.item / a->sites * teams;
    cplx sum[SHARE_RECORD] = {cplx_zero(), cplx_zero()};
    for (int team = work.item % TEAM; team < teams; team += TEAM) {
        cplx share[SHARE_RECORD];
        load_unpacked(share, SHARE_RECORD, a->shares, first_team + team, column);
        sum[0] = cadd(sum[0], share[0]);
        sum[1] = cadd(sum[1], share[1]);
    }
    sum_over_team(sum);
    take_step(a, cscale(1 / sum[1].re, sum[0]), work.item, column);
}

KERNEL(minimise, minimise_item, struct minimise_args, 0)
KERNEL(block_products, block_products_item, struct minimise_args, 0)
KERNEL_TABLE(schwarz_kernels) = {ENTRY(minimise), ENTRY(block_products)};

#else
/* A thread gets the blocks that it has in the hop. */
INLINE void minimise_item(const struct minimise_args *a, struct work work)
{
    const int column = a->columns.index[work.item % a->columns.count];
    const int first = work.item / a->columns.count * a->sites, end = first + a->sites;
    struct products sum = no_products();
    for (int item = first; item < end; item++)
        add_products(&sum, a, item, column);
    const cplx alpha = cscale(1 / (sum.t_t[0] + sum.t_t[1]), cadd(sum.t_r[0], sum.t_r[1]));
    for (int item = first; item < end; item++)
        take_step(a, alpha, item, column);
}

KERNEL(minimise, minimise_item, struct minimise_args, 0)
KERNEL_TABLE(schwarz_kernels) = {.minimise = ENTRY(minimise)};
#endif
