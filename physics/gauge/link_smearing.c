/* With S_nu the two staples of U_mu toward +nu and -nu, and P the projection onto SU(3), one step makes
 *
 *   stout:  exp(the traceless anti-Hermitian part of rho sum S_nu U^+) U
 *   APE:    P(weight U + sum S_nu)
 *   HYP:    P((1 - alpha1) U + alpha1 / 6 sum S_nu of middle links), where
 *             middle(mu; not nu) = P((1 - alpha2) U + alpha2 / 4 sum S_rho of inner links), over rho other
 * than nu, and inner(mu; eta)     = P((1 - alpha3) U + alpha3 / 2 S_eta).
 *
 * HYP's staples thus stay within the hypercubes that hold the link. */
#include "physics/gauge/link_smearing.h"

#include "comms/gauge_halo.h"
#include "comms/sums.h"
#include "physics/gauge/link_kernels.h"

#include <math.h>

DOUBLE_KERNEL_DIRECTORY(directory, link_kernels);

/* A link for each site and each pair of different directions. */
struct decorated_links {
    struct gauge fields[3];
};

struct smearer {
    const struct link_smearing *smearing;
    struct domain *domain;
    const struct link_kernels *kernels;
    struct columns smeared; /* directions */
    struct gauge_halo halo;
    struct view blend;
    struct decorated_links inner, middle;
    const struct gauge *old; /* what the step under way reads */
};

/* The field whose links along mu are those of the pair (mu, nu). The three nu give mu ^ nu = 1, 2 and 3. */
static struct gauge *field_of(struct decorated_links *links, int mu, int nu)
{
    return &links->fields[(mu ^ nu) - 1];
}

static bool is_smeared(const struct link_smearing *smearing, int mu)
{
    return smearing->directions >> mu & 1;
}

static void stout_step(struct smearer *s, struct gauge *out)
{
    struct stout_args args = {.in = *s->old, .out = *out, .rho = s->smearing->weight[0]};
    gauge_launch(out, &s->kernels->stout, &args.launch, &s->smeared, NULL);
    gauge_halo_fill(&s->halo, out, &s->smeared);
}

/* So far without staples. */
static struct blend_args blend_of(const struct smearer *s, int mu, double own_weight, double staple_weight)
{
    return (struct blend_args){
        .mu = mu, .in = *s->old, .own_weight = own_weight, .staple_weight = staple_weight, .blend = s->blend};
}

static void turn_to(struct blend_args *args, int nu, const struct gauge *along, const struct gauge *side)
{
    args->staples[args->pairs++] = (struct staple_pair){.nu = nu, .along = *along, .side = *side};
}

/* Collective. Returns the lattice's SUM_OVERLAP, or NaN after a failure. */
static double run_and_sum(const struct smearer *s, const struct kernel *kernel, struct blend_args *args)
{
    const struct columns one = first_columns(1);
    struct sums sums;
    gauge_launch(&args->out, kernel, &args->launch, &one, domain_begin_sum(s->domain));
    return domain_sum(s->domain, &sums) ? NAN : sums.of[0][SUM_OVERLAP];
}

/* out_mu = P(blend), with its margins */
static void project(struct smearer *s, struct gauge *out, struct blend_args *args)
{
    args->out = *out;
    double overlap = run_and_sum(s, &s->kernels->blend, args), change = 1;
    for (int sweep = 0; sweep < s->smearing->max_sweeps && change > s->smearing->accuracy; sweep++) {
        const double before = overlap;
        overlap = run_and_sum(s, &s->kernels->project, args);
        change = fabs((overlap - before) / before);
    }
    gauge_halo_fill(&s->halo, out, &(struct columns){.count = 1, .index = {(unsigned char)args->mu}});
}

static void make_ape_link(struct smearer *s, struct gauge *out, int mu)
{
    struct blend_args args = blend_of(s, mu, s->smearing->weight[0], 1);
    FOR_EACH_COLUMN(nu, &s->smeared)
        if (nu != mu)
            turn_to(&args, nu, s->old, s->old);
    project(s, out, &args);
}

static void make_inner_link(struct smearer *s, struct gauge *out, int mu, int eta)
{
    const double alpha = s->smearing->weight[2];
    struct blend_args args = blend_of(s, mu, 1 - alpha, alpha / 2);
    turn_to(&args, eta, s->old, s->old);
    project(s, out, &args);
}

/* A staple toward rho is made of inner links for the one direction eta that is left. */
static void make_middle_link(struct smearer *s, struct gauge *out, int mu, int nu)
{
    const double alpha = s->smearing->weight[1];
    struct blend_args args = blend_of(s, mu, 1 - alpha, alpha / 4);
    for (int rho = 0; rho < 4; rho++) {
        const int eta = (0 + 1 + 2 + 3) - mu - nu - rho;
        if (rho != mu && rho != nu)
            turn_to(&args, rho, field_of(&s->inner, mu, eta), field_of(&s->inner, rho, eta));
    }
    project(s, out, &args);
}

static void make_outer_link(struct smearer *s, struct gauge *out, int mu)
{
    const double alpha = s->smearing->weight[0];
    struct blend_args args = blend_of(s, mu, 1 - alpha, alpha / 6);
    for (int nu = 0; nu < 4; nu++)
        if (nu != mu)
            turn_to(&args, nu, field_of(&s->middle, mu, nu), field_of(&s->middle, nu, mu));
    project(s, out, &args);
}

static void decorate(struct smearer *s, struct decorated_links *links,
                     void (*make_link)(struct smearer *, struct gauge *, int mu, int nu))
{
    for (int mu = 0; mu < 4; mu++)
        for (int nu = 0; nu < 4; nu++)
            if (nu != mu && is_smeared(s->smearing, mu) && is_smeared(s->smearing, nu))
                make_link(s, field_of(links, mu, nu), mu, nu);
}

/* In three dimensions the middle links that leave out time are the result. */
static void hyp_step(struct smearer *s, struct gauge *out)
{
    decorate(s, &s->inner, make_inner_link);
    if (s->smearing->directions == ALL_DIRECTIONS) {
        decorate(s, &s->middle, make_middle_link);
        for (int mu = 0; mu < 4; mu++)
            make_outer_link(s, out, mu);
    } else {
        for (int mu = 0; mu < 3; mu++)
            make_middle_link(s, out, mu, 3);
    }
}

static void take_step(struct smearer *s, struct gauge *out)
{
    switch (s->smearing->kind) {
    case STOUT:
        stout_step(s, out);
        break;
    case APE:
        FOR_EACH_COLUMN(mu, &s->smeared)
            make_ape_link(s, out, mu);
        break;
    case HYP:
        hyp_step(s, out);
        break;
    case FLOW: /* it has a loop of its own */
        break;
    }
}

/* Two fields take turns so that the last step lands in `out`. A single step needs no `spare`. */
static void take_steps(struct smearer *s, struct gauge *out, struct gauge *spare, const struct gauge *in)
{
    const int steps = s->smearing->steps;
    struct columns unchanged = {0};
    for (int mu = 0; mu < 4; mu++)
        if (steps == 0 || !is_smeared(s->smearing, mu))
            columns_add(&unchanged, mu);
    gauge_copy(out, in, &unchanged);
    if (steps > 1)
        gauge_copy(spare, in, &unchanged);

    s->old = in;
    for (int steps_left = steps; steps_left > 0; steps_left--) {
        struct gauge *next = steps_left % 2 ? out : spare;
        take_step(s, next);
        s->old = next;
    }
}

static void take_memory(struct smearer *s, struct pool *pool, const struct gauge *model)
{
    const struct link_smearing *smearing = s->smearing;
    gauge_halo_create(&s->halo, pool, s->domain, model);
    if (smearing->kind != STOUT)
        s->blend = link_buffer_create(pool, model, gauge_sites(model));
    for (int n = 0; n < 3 && smearing->kind == HYP; n++) {
        s->inner.fields[n] = gauge_create(pool, model->layout);
        if (smearing->directions == ALL_DIRECTIONS)
            s->middle.fields[n] = gauge_create(pool, model->layout);
    }
}

int smear_links(struct gauge *out, const struct gauge *in, const struct link_smearing *smearing,
                struct domain *domain)
{
    if (smearing->kind == FLOW) {
        const struct flow flow = {
            .steps = smearing->steps, .step = smearing->weight[0], .directions = smearing->directions};
        return flow_links(out, in, &flow, NULL, domain);
    }
    struct pool scratch = {.device = &domain->device};
    struct smearer s = {.smearing = smearing, .domain = domain, .kernels = directory[domain->device.target]};
    for (int mu = 0; mu < 4; mu++)
        if (is_smeared(smearing, mu))
            columns_add(&s.smeared, mu);
    take_memory(&s, &scratch, in);
    struct gauge spare = smearing->steps > 1 ? gauge_create(&scratch, in->layout) : (struct gauge){0};

    device_mark(&domain->device, "link smearing");
    if (!comm_agree(&domain->comm) && !domain->device.dry)
        take_steps(&s, out, &spare, in);
    device_mark(&domain->device, NULL);
    gauge_halo_destroy(&s.halo);
    pool_release(&scratch);
    return comm_agree(&domain->comm);
}
