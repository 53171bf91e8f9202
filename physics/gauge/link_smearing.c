#include "physics/gauge/link_smearing.h"

#include "physics/gauge/link_kernels.h"

#include <string.h>

DECLARE_KERNELS(link_kernels, double);
static const struct link_kernels *const directory[TARGETS] = KERNELS_BY_TARGET(link_kernels, double);

/* Links where kernels work. Their margins are filled by way of the host. */
struct links {
    struct gauge host;
    su3 *device;
};

struct smearer {
    const struct link_smearing *smearing;
    struct domain *domain;
    const struct stencil *stencil;
    su3 *blend;
    struct links old, next;
    /* HYP's decorated links, by k = 1 to 3. Those of direction mu in inner[k] have the staples toward mu ^ k,
     * and those in middle[k] have the others. */
    struct links inner[4], middle[4];
};

static struct links mirrored(struct pool *pool, struct gauge host)
{
    return (struct links){host, pool_mirror(pool, host.links, gauge_bytes(&host.geometry))};
}

static void fill_margins(const struct smearer *s, struct links *links)
{
    struct device *device = &s->domain->device;
    const size_t bytes = gauge_bytes(&links->host.geometry);
    device_transfer(device, TO_HOST, links->host.links, links->device, bytes);
    gauge_fill_margins(&links->host, s->domain);
    if (memchr(links->host.geometry.split, true, 4))
        device_transfer(device, TO_DEVICE, links->device, links->host.links, bytes);
}

static bool is_smeared(const struct smearer *s, int mu)
{
    return s->smearing->directions >> mu & 1;
}

/* Returns the lattice's SUM_OVERLAP if the kernel has one, and NaN after a failure. A launch with sums may
 * cover half of the sites at most. */
static double run(const struct smearer *s, const struct kernel *kernel, struct link_args *args)
{
    struct sums sums = {0};
    for (int half = 0; half < 2; half++) {
        args->launch = (struct launch){.count = s->stencil->items, .columns = first_columns(1)};
        args->first_site = half * args->geometry.volume / 2;
        device_launch(&s->domain->device, kernel, &args->launch,
                      &(struct launch_options){.precision = DOUBLE, .sums = kernel->sums ? &sums : NULL});
    }
    return kernel->sums && domain_sum(s->domain, &sums, 1) ? NAN : sums.of[0][SUM_OVERLAP];
}

static struct link_args blend_of(const struct smearer *s, const struct links *out, int mu, double own_weight,
                                 double staple_weight)
{
    return (struct link_args){.geometry = s->domain->geometry,
                              .mu = mu,
                              .in = s->old.device,
                              .own_weight = own_weight,
                              .staple_weight = staple_weight,
                              .blend = s->blend,
                              .out = out->device};
}

static void turn_to(struct link_args *args, int nu, const struct links *along, const struct links *side)
{
    args->along[nu] = along->device;
    args->side[nu] = side->device;
}

static void project(const struct smearer *s, struct link_args *args)
{
    const struct link_kernels *kernels = directory[s->domain->device.target];
    double overlap = run(s, &kernels->blend, args), change = 1;
    for (int sweep = 0; sweep < s->smearing->max_sweeps && change > s->smearing->accuracy; sweep++) {
        const double before = overlap;
        overlap = run(s, &kernels->project, args);
        change = fabs((overlap - before) / before);
    }
}

static void stout_or_ape_step(const struct smearer *s, int mu)
{
    const bool stout = s->smearing->kind == STOUT;
    const double weight = s->smearing->weight[0];
    struct link_args args = blend_of(s, &s->next, mu, stout ? 0 : weight, stout ? weight : 1);
    for (int nu = 0; nu < 4; nu++)
        if (nu != mu && is_smeared(s, nu))
            turn_to(&args, nu, &s->old, &s->old);
    if (stout)
        run(s, &directory[s->domain->device.target]->stout, &args);
    else
        project(s, &args);
}

/* The staples of a middle link are made of inner links that are decorated in the one direction that
 * is left. */
static void hyp_middle(const struct smearer *s, const struct links *out, int mu, int k)
{
    const double alpha = s->smearing->weight[1];
    struct link_args args = blend_of(s, out, mu, 1 - alpha, alpha / 4);
    for (int j = 1; j < 4; j++)
        if (j != k)
            turn_to(&args, mu ^ j, &s->inner[j ^ k], &s->inner[k]);
    project(s, &args);
}

static void decorate_for_hyp(struct smearer *s)
{
    const double alpha = s->smearing->weight[2];
    for (int k = 1; k < 4; k++) {
        for (int mu = 0; mu < 4; mu++) {
            struct link_args args = blend_of(s, &s->inner[k], mu, 1 - alpha, alpha / 2);
            turn_to(&args, mu ^ k, &s->old, &s->old);
            if (is_smeared(s, mu) && is_smeared(s, mu ^ k))
                project(s, &args);
        }
        fill_margins(s, &s->inner[k]);
    }
    for (int k = 1; k < 4 && is_smeared(s, 3); k++) {
        for (int mu = 0; mu < 4; mu++)
            hyp_middle(s, &s->middle[k], mu, k);
        fill_margins(s, &s->middle[k]);
    }
}

/* In three dimensions the middle level is the last. */
static void hyp_step(const struct smearer *s, int mu)
{
    const double alpha = s->smearing->weight[0];
    struct link_args args = blend_of(s, &s->next, mu, 1 - alpha, alpha / 6);
    for (int k = 1; k < 4; k++)
        turn_to(&args, mu ^ k, &s->middle[k], &s->middle[k]);
    if (is_smeared(s, 3))
        project(s, &args);
    else
        hyp_middle(s, &s->next, mu, mu ^ 3);
}

static void take_steps(struct smearer *s)
{
    const bool hyp = s->smearing->kind == HYP;
    for (int step = 0; step < s->smearing->steps; step++) {
        const struct links oldest = s->old;
        s->old = s->next;
        s->next = oldest;
        if (hyp)
            decorate_for_hyp(s);
        for (int mu = 0; mu < 4; mu++)
            if (is_smeared(s, mu))
                (hyp ? hyp_step : stout_or_ape_step)(s, mu);
        fill_margins(s, &s->next);
    }
}

/* Two fields take turns, and the last step lands in `out`. Both start as `in`, for the links that stay. */
int smear_links(struct gauge *out, const struct gauge *in, const struct link_smearing *smearing,
                struct domain *domain, const struct layout *layout)
{
    struct pool scratch = {.device = &domain->device};
    struct smearer s = {smearing, domain, layout_stencil(layout, DOUBLE),
                        .blend = pool_take(&scratch, DEVICE_MEMORY, in->geometry.volume * sizeof(su3))};
    const struct gauge turns[2] = {*out, gauge_create(&scratch, domain)};
    for (int n = 0; n < 2 && !device_skips_work(&domain->device); n++)
        memcpy(turns[n].links, in->links, gauge_bytes(&in->geometry));
    s.next = mirrored(&scratch, turns[smearing->steps % 2]);
    s.old = mirrored(&scratch, turns[1 - smearing->steps % 2]);
    for (int k = 1; k < 4 && smearing->kind == HYP; k++) {
        s.inner[k] = mirrored(&scratch, gauge_create(&scratch, domain));
        if (is_smeared(&s, 3))
            s.middle[k] = mirrored(&scratch, gauge_create(&scratch, domain));
    }
    device_mark(&domain->device, "link smearing");
    if (!comm_agree(&domain->comm) && !domain->device.dry)
        take_steps(&s);
    device_mark(&domain->device, NULL);
    pool_release(&scratch);
    return comm_agree(&domain->comm);
}
