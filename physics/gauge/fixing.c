#include "physics/gauge/fixing.h"

#include "comms/gauge_halo.h"
#include "comms/sums.h"
#include "lib/device/scalars.h"
#include "physics/gauge/fixing_kernels.h"

#include <math.h>

DOUBLE_KERNEL_DIRECTORY(directory, fixing_kernels);

enum { SWEEPS_BETWEEN_LOOKS = 8 };

struct fixer {
    const struct gauge_fixing *fixing;
    struct domain *domain;
    const struct fixing_kernels *kernels;
    struct relaxation_args args;
    struct gauge_halo halo;
    struct fixing_outcome state;
};

/* sin(w a) / sin(a) = w 2F1(1 + w, 1 - w; 3/2; (1 - cos(a)) / 2) */
static void expand_sine_ratio(double terms[SINE_TERMS], double w)
{
    terms[0] = w;
    for (int n = 1; n < SINE_TERMS; n++)
        terms[n] = terms[n - 1] * (n + w) * (n - w) / (n * (n + 0.5));
}

/* The best factor is the nearer to 2 the slower the field's slowest mode is, and so the more sweeps it needs.
 */
static double over_relaxation_in(int sweep, const struct gauge_fixing *fixing)
{
    if (fixing->over_relaxation != GROWING_OVER_RELAXATION)
        return fixing->over_relaxation;
    return fmin(fmax(2 - 20.0 / sweep, 1.7), 1.97);
}

/* Collective. Sets the trace and theta. If it rotates, that is only an estimate, as each site gives its part
 * from before its rotation. */
static int visit_sites(struct fixer *f, bool rotates)
{
    struct relaxation_args *args = &f->args;
    const struct columns one = first_columns(1);
    const struct scalars *totals = domain_begin_sum(f->domain);
    args->rotates = rotates;
    for (args->parity = EVEN; args->parity <= ODD; args->parity++) {
        args->launch = (struct launch){.count = gauge_sites(&args->links) / 2, .columns = one};
        gauge_launch_items(&args->links, &f->kernels->relax, &args->launch, totals);
        if (rotates)
            gauge_halo_fill(&f->halo, &args->g, &one);
    }
    struct sums sums;
    if (domain_sum(f->domain, &sums))
        return f->domain->status->code;
    const double traces = 3 * (double)box_volume(f->domain->geometry.global);
    f->state.theta = sums.of[0][SUM_VIOLATION] / traces;
    f->state.trace = sums.of[0][SUM_TRACE] / traces / (args->free_direction == LANDAU_GAUGE ? 4 : 3);
    return SUCCESS;
}

/* Collective. After the last one, theta is that of the result. */
static int sweep(struct fixer *f)
{
    const struct gauge_fixing *fixing = f->fixing;
    struct fixing_outcome *state = &f->state;
    const double earlier_trace = state->trace;
    state->sweeps++;
    if (fixing->scheme == THETA_SCHEME)
        f->args.stretch = over_relaxation_in(state->sweeps, fixing);
    if (visit_sites(f, true))
        return f->domain->status->code;
    state->miss = fixing->scheme == THETA_SCHEME ? state->theta : fabs(1 - earlier_trace / state->trace);
    if (state->miss <= fixing->tolerance || state->sweeps == fixing->max_sweeps)
        visit_sites(f, false);
    if (fixing->scheme == THETA_SCHEME)
        state->miss = state->theta;
    return f->domain->status->code;
}

static int relax(struct fixer *f, const struct fixing_watch *watch)
{
    const struct gauge_fixing *fixing = f->fixing;
    struct fixing_outcome *state = &f->state;
    struct status *status = f->domain->status;
    if (visit_sites(f, false))
        return status->code;
    state->miss = fixing->scheme == THETA_SCHEME ? state->theta : INFINITY;
    while (state->miss > fixing->tolerance && state->sweeps < fixing->max_sweeps) {
        const bool is_watched = watch && state->sweeps % SWEEPS_BETWEEN_LOOKS == 0;
        if ((is_watched && watch->look(watch->user, state->sweeps)) || sweep(f))
            return status->code;
    }
    if (state->miss <= fixing->tolerance)
        return SUCCESS;
    return status_fail(
        status, NOT_CONVERGED,
        "the gauge is not fixed after the limit of %d sweeps: %s is %.2e, and the tolerance %g",
        state->sweeps, fixing->scheme == THETA_SCHEME ? "theta" : "the change of the trace", state->miss,
        fixing->tolerance);
}

static void find_and_transform(struct fixer *f, struct gauge *out, const struct fixing_watch *watch)
{
    const struct columns all = first_columns(4);
    struct transformation_args args = {.launch = {.count = out->links->items, .columns = first_columns(1)},
                                       .links = f->args.links,
                                       .g = f->args.g,
                                       .out = *out};
    gauge_launch_items(out, &f->kernels->begin_transformation, &args.launch, NULL);
    if (relax(f, watch))
        return;
    gauge_launch(out, &f->kernels->transform_links, &args.launch, &all, NULL);
    gauge_halo_fill(&f->halo, out, &all);
}

int fix_gauge(struct gauge *out, struct fixing_outcome *outcome, const struct gauge *in,
              const struct gauge_fixing *fixing, const struct fixing_watch *watch, struct domain *domain)
{
    struct pool scratch = {.device = &domain->device};
    struct fixer f = {.fixing = fixing,
                      .domain = domain,
                      .kernels = KERNELS_ON(&domain->device, directory),
                      .args = {.links = *in, .g = *in, .free_direction = fixing->free_direction}};
    f.args.g.links[0] = link_buffer_create(&scratch, in, in->links->items);
    expand_sine_ratio(f.args.sine_ratio, fixing->over_relaxation);
    gauge_halo_create(&f.halo, &scratch, domain, in);

    device_mark(&domain->device, "gauge fixing");
    if (!comm_agree(&domain->comm) && !domain->device.dry)
        find_and_transform(&f, out, watch);
    device_mark(&domain->device, NULL);
    *outcome = f.state;
    gauge_halo_destroy(&f.halo);
    pool_release(&scratch);
    return comm_agree(&domain->comm);
}
