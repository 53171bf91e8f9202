#include "dslash/staggered/staggered.h"

#include "dslash/staggered/hop.h"
#include "dslash/staggered/link_kernels.h"
#include "dslash/staggered/smearing.h"
#include "dslash/staggered/stored.h"
#include "lib/device/scalars.h"

#include <math.h>

DOUBLE_KERNEL_DIRECTORY(directory, staggered_link_kernels);

/* Links are compressed if that changes them by less than this, in the mean. A file of 32 bits passes. */
#define HARMLESS_MISFIT 3e-7

static const struct fermion_ops ops = {
    .hopper = staggered_hopper, .hop = staggered_hop, .narrow = staggered_narrow, .square = staggered_square};

int check_box_for_long_links(const struct geometry *geometry, struct status *status)
{
    for (int mu = 0; mu < 4; mu++) {
        if (!geometry->split[mu] || geometry->local[mu] >= LEAST_EXTENT_FOR_LONG_LINKS)
            continue;
        int most = geometry->global[mu] / LEAST_EXTENT_FOR_LONG_LINKS;
        while (most > 1 && geometry->global[mu] % (2 * most))
            most--;
        return status_fail(
            status, BAD_INPUT,
            "the rank grid %d %d %d %d leaves a rank %d sites along %c, and long links need %d: "
            "use at most %d ranks along %c",
            XYZT(geometry->grid), geometry->local[mu], "xyzt"[mu], LEAST_EXTENT_FOR_LONG_LINKS,
            most > 1 ? most : 1, "xyzt"[mu]);
    }
    return SUCCESS;
}

/* Where one set of links comes from: see struct gather_links_args. */
struct link_source {
    const struct gauge *ahead, *behind;
    int length;
    bool adds_eta;
};

/* Collective. */
static int gather_links(struct link_set *set, const struct staggered *staggered,
                        const struct link_source *source, const struct staggered_action *action)
{
    struct domain *domain = staggered->fermion.domain;
    const struct columns directions = first_columns(DIRECTIONS);
    struct gather_links_args args = {.ahead = *source->ahead,
                                     .behind = *source->behind,
                                     .geometry = domain->geometry,
                                     .length = source->length,
                                     .adds_eta = source->adds_eta,
                                     .boundary = {XYZT(action->boundary)}};
    for (int mu = 0; mu < 4; mu++) {
        const double angle = source->length * action->phase[mu];
        args.phase[mu] = dcomplex_of(cos(angle), sin(angle));
    }
    const struct scalars *on_device = domain_begin_sum(domain);
    for (int parity = 0; parity < 2; parity++) {
        args.out = view_of(&set->field, parity);
        args.item = staggered->stencil->item[parity];
        args.site = layout_stencil(source->ahead->layout, DOUBLE)->site[parity];
        field_launch(&set->field, &KERNELS_ON(&domain->device, directory)->gather, &args.launch, &directions,
                     on_device);
    }

    struct sums sums;
    double total[LINK_SUMS] = {0};
    if (domain_sum(domain, &sums) || domain->device.dry)
        return domain->status->code;
    for (int direction = 0; direction < DIRECTIONS; direction++)
        for (int n = 0; n < LINK_SUMS; n++)
            total[n] += sums.of[direction][n];
    if (total[SUM_UNUSABLE_LINKS] > 0)
        return status_fail(domain->status, BAD_INPUT, "%.0f of the %s links hold NaN or infinity",
                           total[SUM_UNUSABLE_LINKS] / 2, source->length == 1 ? "fat" : "long");
    set->size2 = total[SUM_LINK_NORM2] / (3.0 * DIRECTIONS * (double)box_volume(domain->geometry.global));
    set->may_be_compressed = total[SUM_MISFIT2] < HARMLESS_MISFIT * HARMLESS_MISFIT * total[SUM_LINK_NORM2];
    return SUCCESS;
}

static void set_mass(struct staggered *staggered, double mass)
{
    staggered->fermion.diagonal = 2 * mass;
    staggered->fermion.norm_bound =
        fabs(2 * mass) + DIRECTIONS * (sqrt(staggered->fat.size2) + sqrt(staggered->naik.size2));
}

/* With its tables and the room for its links. NULL after any failure, which is this rank's alone. */
static struct staggered *empty_operator(struct pool *pool, struct domain *domain, const struct layout *layout,
                                        int depth)
{
    const struct space space = colour_vector_space(layout);
    const struct long_stencil *stencil = long_stencil_of(pool, layout, DOUBLE, depth), *for_single = stencil;
    if (layout_stencil(layout, SINGLE) != layout_stencil(layout, DOUBLE))
        for_single = long_stencil_of(pool, layout, SINGLE, depth);
    struct staggered *staggered = pool_take_object(pool, sizeof *staggered, NULL);
    if (!staggered)
        return NULL;
    const int words = record_words(DOUBLE, LINK);
    *staggered = (struct staggered){
        .fermion = {.ops = &ops,
                    .domain = domain,
                    .space = space,
                    .precision = DOUBLE,
                    .link_reals = words,
                    .longest_step = depth},
        .link_precision = DOUBLE,
        .fat.field = field_of_words(pool, space, DOUBLE, words, DIRECTIONS),
        .naik.field = field_of_words(pool, space, DOUBLE, depth > 1 ? words : 0, DIRECTIONS),
        .stencil = stencil,
        .for_single = for_single};
    return staggered;
}

/* Collective. There is a smearer if there are long links. */
static const struct fermion *assemble(struct pool *pool, struct domain *domain, struct smearer *smearer,
                                      const struct staggered_links *links,
                                      const struct staggered_action *action)
{
    struct staggered *staggered =
        empty_operator(pool, domain, links->fat->layout, links->naik ? LONG_STEP : 1);
    if (comm_agree(&domain->comm) || !staggered)
        return NULL;
    struct link_source source = {
        .ahead = links->fat, .behind = links->fat, .length = 1, .adds_eta = !links->hold_eta};
    if (gather_links(&staggered->fat, staggered, &source, action))
        return NULL;
    if (links->naik) {
        source.ahead = links->naik;
        source.behind = two_sites_back(smearer, links->naik);
        source.length = LONG_STEP;
        if (gather_links(&staggered->naik, staggered, &source, action))
            return NULL;
    }
    set_mass(staggered, action->mass);
    return fermion_find_joints(&staggered->fermion, pool, links->fat, action->boundary) ? NULL
                                                                                        : &staggered->fermion;
}

const struct fermion *staggered_of_links(struct pool *pool, struct domain *domain,
                                         const struct staggered_links *links,
                                         const struct staggered_action *action)
{
    if (links->naik && check_box_for_long_links(&domain->geometry, domain->status))
        return NULL;
    struct pool scratch = {.device = &domain->device};
    struct smearer *smearer = links->naik ? smearer_of(&scratch, domain, links->naik) : NULL;
    const struct fermion *fermion = assemble(pool, domain, smearer, links, action);
    pool_release(&scratch);
    return fermion;
}

/* Collective. HISQ's W is given back before the operator takes its memory. */
static int make_links(struct gauge *fat, struct gauge *naik, struct smearer *smearer,
                      const struct gauge *thin, const struct staggered_action *action, struct domain *domain)
{
    struct pool scratch = {.device = &domain->device};
    struct gauge links = action->kind == HISQ ? gauge_create(&scratch, thin->layout) : *thin;
    if (!comm_agree(&domain->comm) && !domain->device.dry) {
        device_mark(&domain->device, "fat links");
        if (action->kind == HISQ) {
            smear_fat7(smearer, &links, thin);
            project_on_u3(smearer, &links);
        }
        smear_fat_and_long(smearer, fat, naik, &links, action);
        device_mark(&domain->device, NULL);
    }
    pool_release(&scratch);
    return comm_agree(&domain->comm);
}

const struct fermion *staggered_create(struct pool *pool, struct domain *domain, const struct gauge *gauge,
                                       const struct staggered_action *action)
{
    if (action->kind == NAIVE_STAGGERED)
        return staggered_of_links(pool, domain, &(struct staggered_links){.fat = gauge}, action);
    if (check_box_for_long_links(&domain->geometry, domain->status))
        return NULL;
    struct pool scratch = {.device = &domain->device};
    struct gauge fat = gauge_create(&scratch, gauge->layout), naik = gauge_create(&scratch, gauge->layout);
    struct smearer *smearer = smearer_of(&scratch, domain, gauge);
    const struct fermion *fermion = NULL;
    if (!make_links(&fat, &naik, smearer, gauge, action, domain))
        fermion =
            assemble(pool, domain, smearer, &(struct staggered_links){.fat = &fat, .naik = &naik}, action);
    pool_release(&scratch);
    return fermion;
}

const struct fermion *staggered_with_mass(struct pool *pool, const struct fermion *model, double mass)
{
    struct staggered *copy = pool_take_object(pool, sizeof *copy, NULL);
    if (!copy)
        return NULL;
    *copy = *staggered_of(model);
    set_mass(copy, mass);
    return &copy->fermion;
}
