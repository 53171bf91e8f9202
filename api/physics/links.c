/* Work on links: the heatbath, smearing, the flow, gauge fixing and observables. */
#include "api/physics/checks.h"
#include "lib/fields/transfer.h"
#include "physics/gauge/fixing.h"
#include "physics/gauge/flow_history.h"
#include "physics/gauge/heatbath.h"
#include "physics/gauge/link_smearing.h"
#include "physics/gauge/observables.h"
#include "physics/gauge/starts.h"
#include "physics/quarks/site_matrices.h"

#include <string.h>

_Static_assert(QV_APE == (int)APE && QV_HYP == (int)HYP && QV_FLOW == (int)FLOW,
               "public and private constants are the same numbers");

struct watch {
    qv_context *context;
    const qv_progress *progress;
};

/* Collective. Asks the caller whether to go on. */
static int report_progress(void *user, int done)
{
    struct watch *watch = user;
    const qv_progress *progress = watch->progress;
    if (progress && progress->report && progress->report(progress->user, done))
        status_fail(&watch->context->core.status, CANCELLED, "the work was cancelled after step %d", done);
    return (int)agreed(watch->context);
}

/* Collective. */
static bool take_pair(qv_context *context, const qv_gauge *out, const qv_gauge *in)
{
    if (require_links(context, in))
        require(context, out && out != in && out->context == context,
                "the output must be other links of the same context");
    return !AGREED_ON(context, "the gauge fields", links_signature(out), links_signature(in));
}

qv_status qv_gauge_generate(qv_gauge *gauge, double beta, int sweeps, unsigned long long seed,
                            const qv_progress *progress)
{
    if (!gauge || !begin_call(gauge->context))
        return QV_BAD_INPUT;
    qv_context *context = gauge->context;
    struct domain *domain = &context->core.domain;
    struct pool scratch = {.device = &domain->device};
    struct watch watch = {.context = context, .progress = progress};
    require(context, beta >= 0 && isfinite(beta), "beta must be finite, and not negative");
    require(context, sweeps >= 0 && sweeps <= MAX_SWEEPS, "the sweeps must be from 0 to 1000000");
    struct host_gauge on_host = host_gauge_create(&scratch, domain);
    if (!AGREED_ON(context, "the gauge field or its heatbath", gauge->number, beta, sweeps,
                   (double)(seed >> 32), (uint32_t)seed)) {
        start_unit(&on_host, domain);
        for (int sweep = 0; sweep < sweeps && has_results(context); sweep++) {
            heatbath_sweep(&on_host, domain, &(struct heatbath){.beta = beta, .sweeps = sweeps, .seed = seed},
                           sweep);
            report_progress(&watch, sweep + 1);
        }
        if (has_results(context))
            gauge->fingerprint = take_fingerprint(&on_host, domain);
        gauge->usable = !agreed(context) && !gauge_upload(&gauge->links, &on_host, domain);
    }
    pool_release(&scratch);
    return end_call(context);
}

static void check_flow_step(qv_context *context, double step)
{
    if (!(step > 0 && step <= LONGEST_FLOW_STEP))
        status_fail(&context->core.status, BAD_INPUT,
                    "the flow's step is %g, but is stable only from above 0 to %g", step, LONGEST_FLOW_STEP);
}

qv_status qv_gauge_smear(qv_gauge *out, const qv_gauge *in, const qv_link_smearing *smearing)
{
    if (!in || !begin_call(in->context))
        return QV_BAD_INPUT;
    qv_context *context = in->context;
    qv_link_smearing own = QV_LINK_SMEARING_INIT;
    take_struct(context, &own, sizeof own, smearing, "qv_link_smearing");
    require(context, (unsigned)own.kind <= QV_FLOW, "the kind of smearing is unknown");
    require(context, own.steps >= 1 && own.steps <= MAX_SMEARING_STEPS, "the steps must be from 1 to 10000");
    require(context, isfinite(own.weights[0] + own.weights[1] + own.weights[2]), "a weight is not finite");
    if (own.kind == QV_FLOW)
        check_flow_step(context, own.weights[0]);
    AGREED_ON(context, "the smearing", own.kind, own.steps, own.weights[0], own.weights[1], own.weights[2],
              !own.only_space);
    if (take_pair(context, out, in)) {
        struct link_smearing chosen = NO_LINK_SMEARING;
        chosen.kind = (enum link_smearing_kind)own.kind;
        chosen.steps = own.steps;
        chosen.directions = own.only_space ? SPACE_DIRECTIONS : ALL_DIRECTIONS;
        memcpy(chosen.weight, own.weights, sizeof chosen.weight);
        out->usable = !smear_links(&out->links, &in->links, &chosen, &context->core.domain);
        out->fingerprint = in->fingerprint;
    }
    return end_queued_call(context);
}

struct flow_observer {
    struct watch watch;
    struct flow_history history;
    double step;
};

static int measure_step(void *user, const struct gauge *links, int steps_done)
{
    struct flow_observer *observer = user;
    qv_context *context = observer->watch.context;
    struct clover_averages found;
    if (measure_clovers(&found, links, false, &context->core.domain) || !has_results(context))
        return context->core.status.code;
    if (!require(context, isfinite(found.clover_energy), "the flowed links hold NaN or infinity"))
        return BAD_INPUT;
    note_flow_step(&observer->history, steps_done, steps_done * observer->step, &found);
    return report_progress(&observer->watch, steps_done);
}

qv_status qv_gauge_flow(qv_gauge *out, const qv_gauge *in, int steps, double step, double *curves,
                        double numbers[5], const qv_progress *progress)
{
    if (!in || !begin_call(in->context))
        return QV_BAD_INPUT;
    qv_context *context = in->context;
    require(context, steps >= 1 && steps <= MAX_FLOW_STEPS, "the flow's steps must be from 1 to 100000");
    check_flow_step(context, step);
    require_place(context, curves);
    require_place(context, numbers);
    AGREED_ON(context, "the flow", steps, step);
    if (!take_pair(context, out, in))
        return end_call(context);

    struct flow_observer observer = {
        .watch = {.context = context, .progress = progress}, .history = {.count = steps + 1}, .step = step};
    for (int n = 0; n < FLOW_CURVES && curves; n++)
        observer.history.curve[n] = curves + n * (steps + 1);
    out->fingerprint = in->fingerprint;
    out->usable = !flow_links(
        &out->links, &in->links, &(struct flow){.steps = steps, .step = step, .directions = ALL_DIRECTIONS},
        &(struct flow_watch){.look = measure_step, .user = &observer}, &context->core.domain);
    if (out->usable)
        find_flow_numbers(&observer.history, &out->links, &context->core.domain);
    if (has_results(context))
        memcpy(numbers, observer.history.number, sizeof observer.history.number);
    return end_call(context);
}

/* Collective. A copy in another gauge is another field. */
static void renew_fingerprint(qv_gauge *gauge)
{
    struct domain *domain = &gauge->context->core.domain;
    struct pool scratch = {.device = &domain->device};
    struct host_gauge on_host = host_gauge_create(&scratch, domain);
    if (!agreed(gauge->context) && !gauge_download(&on_host, &gauge->links, domain) && !domain->device.dry)
        gauge->fingerprint = take_fingerprint(&on_host, domain);
    pool_release(&scratch);
}

qv_status qv_gauge_fix(qv_gauge *out, const qv_gauge *in, const qv_gauge_fixing *fixing,
                       const qv_progress *progress)
{
    if (!in || !begin_call(in->context))
        return QV_BAD_INPUT;
    qv_context *context = in->context;
    qv_gauge_fixing own = QV_GAUGE_FIXING_INIT;
    take_struct(context, &own, sizeof own, fixing, "qv_gauge_fixing");
    require(context, own.free_direction >= -1 && own.free_direction <= 3,
            "the free direction must be from 0 to 3, or -1");
    require(context, own.tolerance > 0 && own.tolerance < 1, "the tolerance must lie between 0 and 1");
    require(context, own.max_sweeps >= 1, "gauge fixing needs at least one sweep");
    require(context, own.over_relaxation == 0 || (own.over_relaxation >= 1 && own.over_relaxation < 2),
            "the over-relaxation must be from 1 to below 2, or 0");
    AGREED_ON(context, "the gauge fixing", own.free_direction, own.tolerance, own.max_sweeps,
              own.over_relaxation);
    if (!take_pair(context, out, in))
        return end_call(context);

    const struct gauge_fixing chosen = {.free_direction =
                                            own.free_direction < 0 ? LANDAU_GAUGE : own.free_direction,
                                        .over_relaxation = own.over_relaxation,
                                        .scheme = THETA_SCHEME,
                                        .tolerance = own.tolerance,
                                        .max_sweeps = own.max_sweeps};
    struct watch watch = {.context = context, .progress = progress};
    struct fixing_outcome outcome;
    if (!fix_gauge(&out->links, &outcome, &in->links, &chosen,
                   &(struct fixing_watch){.look = report_progress, .user = &watch}, &context->core.domain))
        renew_fingerprint(out);
    out->usable = !agreed(context);
    return end_call(context);
}

/* The columns of the transpose are the rows of a link, so they are exported side by side. */
static void put_into_array(char *array, const struct field *link, struct field *spare,
                           struct plain_layout rows)
{
    rows.numbers = 2 * COLOUR_VECTOR;
    const size_t row_bytes = plain_record_bytes(&rows);
    transpose_at_sites(spare, link, false);
    field_export((void *[]){array, array + row_bytes, array + 2 * row_bytes}, spare, COLOUR_VECTOR, &rows);
}

qv_status qv_gauge_set_links(qv_gauge *gauge, const qv_field *const links[4])
{
    if (!gauge || !begin_call(gauge->context))
        return QV_BAD_INPUT;
    qv_context *context = gauge->context;
    struct domain *domain = &context->core.domain;
    for (int mu = 0; mu < 4; mu++)
        if (require_propagator(context, links ? links[mu] : NULL) && links)
            require(context, width_of(links[mu]) == COLOUR_VECTOR, "a link is a matrix in colour alone");
    struct pool scratch = {.device = &domain->device};
    struct field spare =
        field_create(&scratch, colour_vector_space(&context->core.layout), DOUBLE, COLOUR_VECTOR);
    struct link_arrays arrays = {.extent = {XYZT(domain->geometry.local)},
                                 .layout = {.on_gpu = device_is_gpu(&domain->device),
                                            .volume = domain->geometry.volume,
                                            .numbers = 2 * LINK,
                                            .stride = sizeof(su3)}};
    for (int mu = 0; mu < 4; mu++)
        arrays.of_direction[mu] = pool_take(&scratch, DEVICE_MEMORY, plain_span(&arrays.layout));
    if (!AGREED_ON(context, "the gauge field", gauge->number)) {
        for (int mu = 0; mu < 4 && links && has_results(context); mu++)
            put_into_array(arrays.of_direction[mu], &links[mu]->field, &spare, arrays.layout);
        gauge->usable = !agreed(context) && !gauge_import(&gauge->links, &arrays, domain);
        gauge->fingerprint = (struct fingerprint){""};
    }
    pool_release(&scratch);
    return end_call(context);
}

qv_status qv_gauge_measure(const qv_gauge *gauge, qv_observables *observables)
{
    if (!gauge || !begin_call(gauge->context))
        return QV_BAD_INPUT;
    qv_context *context = gauge->context;
    struct domain *domain = &context->core.domain;
    qv_observables own = QV_OBSERVABLES_INIT;
    struct gauge_averages averages;
    struct clover_averages clovers;
    require_links(context, gauge);
    take_struct(context, &own, sizeof own, observables, "qv_observables");
    if (AGREED_ON(context, "the gauge field", gauge->number) ||
        measure_gauge(&averages, &gauge->links, domain) ||
        measure_polyakov_loops((dcomplex *)own.polyakov_loops, &gauge->links, domain) ||
        measure_clovers(&clovers, &gauge->links, false, domain) ||
        measure_improved_charge(&own.improved_charge, &gauge->links, SQUARE_LOOPS_K5, domain))
        return end_call(context);
    own.spatial_plaquette = averages.spatial_plaquette;
    own.temporal_plaquette = averages.temporal_plaquette;
    own.link_trace = averages.link;
    own.clover_energy = clovers.clover_energy;
    own.plaquette_energy = clovers.plaquette_energy;
    own.charge = clovers.charge;
    give_struct(observables, &own, sizeof own);
    return end_call(context);
}
