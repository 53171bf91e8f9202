#include "dslash/staggered/smearing.h"

#include "dslash/staggered/link_kernels.h"
#include "lib/device/scalars.h"

#include <math.h>

DOUBLE_KERNEL_DIRECTORY(directory, staggered_link_kernels);

/* Of each path. */
struct path_weights {
    double link, three, five, seven, lepage, naik;
};

static const struct path_weights fat7_weights = {
    .link = 1.0 / 8, .three = 1.0 / 16, .five = 1.0 / 64, .seven = 1.0 / 384};

static void finish_smearer(void *smearer)
{
    gauge_halo_destroy(&((struct smearer *)smearer)->halo);
}

struct smearer *smearer_of(struct pool *pool, struct domain *domain, const struct gauge *model)
{
    struct smearer *smearer = pool_take_object(pool, sizeof *smearer, finish_smearer);
    if (!smearer)
        return NULL;
    smearer->inner = gauge_create(pool, model->layout);
    smearer->outer = gauge_create(pool, model->layout);
    gauge_halo_create(&smearer->halo, pool, domain, model);
    return smearer;
}

static const struct staggered_link_kernels *kernels_for(const struct gauge *gauge)
{
    return KERNELS_ON(gauge_device(gauge), directory);
}

static void run_on_all_axes(const struct gauge *gauge, const struct kernel *kernel, struct launch *arguments)
{
    const struct columns axes = first_columns(4);
    gauge_launch(gauge, kernel, arguments, &axes, NULL);
}

static void fill_margins(struct smearer *smearer, struct gauge *gauge)
{
    const struct columns axes = first_columns(4);
    gauge_halo_fill(&smearer->halo, gauge, &axes);
}

enum { BOTH_SIDES = 0 };

/* `side` is 1, -1 or BOTH_SIDES. */
static void add_staples_on(int side, struct staple_args args)
{
    args.first_side = side == BOTH_SIDES ? -1 : side;
    args.last_side = side == BOTH_SIDES ? 1 : side;
    run_on_all_axes(&args.links, &kernels_for(&args.links)->staples, &args.launch);
}

/* With S_nu for the two staples across nu, and rho and sigma the other two axes in either order, the staples
 * of 3, 5 and 7 links that begin across nu are S_nu outer. This makes
 *
 *   outer = three U + the sum over rho of S_rho (five U + seven S_sigma U) */
static void nest_staples(struct smearer *smearer, const struct gauge *links,
                         const struct path_weights *weights, int turn_to_nu)
{
    bool is_first = true;
    for (int turn_to_rho = 1; turn_to_rho < 4; turn_to_rho++) {
        if (turn_to_rho == turn_to_nu)
            continue;
        add_staples_on(BOTH_SIDES, (struct staple_args){.out = smearer->inner,
                                                        .of_base = weights->five,
                                                        .base = *links,
                                                        .of_staples = weights->seven,
                                                        .middle = *links,
                                                        .links = *links,
                                                        .turn = 1 + 2 + 3 - turn_to_nu - turn_to_rho});
        fill_margins(smearer, &smearer->inner);
        add_staples_on(BOTH_SIDES, (struct staple_args){.out = smearer->outer,
                                                        .of_base = is_first ? weights->three : 1,
                                                        .base = is_first ? *links : smearer->outer,
                                                        .of_staples = 1,
                                                        .middle = smearer->inner,
                                                        .links = *links,
                                                        .turn = turn_to_rho});
        is_first = false;
    }
}

/* Lepage's path is a staple around a staple on the same side, so with it the two sides have different
 * middles. */
static void fatten(struct smearer *smearer, struct gauge *fat, const struct gauge *links,
                   const struct path_weights *weights)
{
    struct staple_args sum = {
        .out = *fat, .of_base = weights->link, .base = *links, .of_staples = 1, .links = *links};
    for (sum.turn = 1; sum.turn < 4; sum.turn++) {
        nest_staples(smearer, links, weights, sum.turn);
        const bool has_lepage = weights->lepage != 0;
        for (int side = has_lepage ? -1 : BOTH_SIDES; side <= 1; side += 2) {
            struct gauge *middle = has_lepage ? &smearer->inner : &smearer->outer;
            if (has_lepage)
                add_staples_on(side, (struct staple_args){.out = *middle,
                                                          .of_base = 1,
                                                          .base = smearer->outer,
                                                          .of_staples = weights->lepage,
                                                          .middle = *links,
                                                          .links = *links,
                                                          .turn = sum.turn});
            fill_margins(smearer, middle);
            sum.middle = *middle;
            add_staples_on(side, sum);
            sum.of_base = 1;
            sum.base = *fat;
        }
    }
    fill_margins(smearer, fat);
}

void smear_fat7(struct smearer *smearer, struct gauge *fat7, const struct gauge *thin)
{
    fatten(smearer, fat7, thin, &fat7_weights);
}

void project_on_u3(struct smearer *smearer, struct gauge *links)
{
    struct polar_args args = {.links = *links};
    run_on_all_axes(links, &kernels_for(links)->polar, &args.launch);
    fill_margins(smearer, links);
}

static struct path_weights weights_of(const struct staggered_action *action)
{
    struct path_weights weights = fat7_weights;
    if (action->kind == HISQ) {
        weights.link = 1 + action->epsilon / 8;
        weights.lepage = -1.0 / 8;
        weights.naik = -(1 + action->epsilon) / 24;
        return weights;
    }
    const double u0 = action->u0;
    return (struct path_weights){.link = 5.0 / 8,
                                 .three = weights.three / pow(u0, 2),
                                 .five = weights.five / pow(u0, 4),
                                 .seven = weights.seven / pow(u0, 6),
                                 .lepage = -1.0 / 16 / pow(u0, 4),
                                 .naik = -1.0 / 24 / pow(u0, 2)};
}

static void extend_line(struct smearer *smearer, struct gauge *out, struct line_args args)
{
    args.out = *out;
    run_on_all_axes(out, &kernels_for(out)->line, &args.launch);
    fill_margins(smearer, out);
}

void smear_fat_and_long(struct smearer *smearer, struct gauge *fat, struct gauge *naik,
                        const struct gauge *links, const struct staggered_action *action)
{
    const struct path_weights weights = weights_of(action);
    fatten(smearer, fat, links, &weights);
    extend_line(smearer, &smearer->inner, (struct line_args){.factor = 1, .links = *links, .rest = *links});
    extend_line(smearer, naik,
                (struct line_args){.factor = weights.naik, .links = *links, .rest = smearer->inner});
}

const struct gauge *two_sites_back(struct smearer *smearer, const struct gauge *links)
{
    extend_line(smearer, &smearer->inner, (struct line_args){.rest = *links, .goes_back = true});
    extend_line(smearer, &smearer->outer, (struct line_args){.rest = smearer->inner, .goes_back = true});
    return &smearer->outer;
}
