/* Sequential sources, and the currents between a sequential propagator and a forward one. */
#include "api/physics/checks.h"
#include "lib/fields/algebra.h"
#include "physics/contractions/three_point/insertions.h"
#include "physics/contractions/three_point/sequential_source.h"

#include <string.h>

_Static_assert(QV_SPIN_X == (int)ALONG_X && QV_SPIN_Z == (int)ALONG_Z,
               "public and private constants are the same numbers");

static struct hadron hadron_of(const qv_sink *sink)
{
    if (sink->line == QV_MESON)
        return (struct hadron){.kind = MESON_HADRON, .gamma = sink->gamma};
    return (struct hadron){.kind = NUCLEON_HADRON,
                           .line = sink->line == QV_PROTON_U ? U_LINE : D_LINE,
                           .gamma = C_GAMMA5,
                           .diquark_parity = sink->non_relativistic ? 1 : 0,
                           .parity = 1,
                           .polarisation = (enum polarisation)sink->spin,
                           .has_unpolarised_part = sink->spin == QV_UNPOLARISED};
}

static void check_sink(qv_context *context, const qv_sink *sink)
{
    const int slices = context->core.domain.geometry.global[3];
    require(context, (unsigned)sink->line <= QV_PROTON_D && (unsigned)sink->spin <= QV_SPIN_Z,
            "the hadron or its spin is unknown");
    require(context, sink->gamma >= 0 && sink->gamma < GAMMAS, "gamma must be from 0 to 15");
    require(context, sink->time_boundary >= -1 && sink->time_boundary <= 1,
            "the boundary in time must be 1, -1 or 0");
    for (int axis = 0; axis < 3; axis++)
        require(context, sink->momentum[axis] >= -MAX_EXTENT && sink->momentum[axis] <= MAX_EXTENT,
                "a momentum is beyond any lattice");
    if (sink->separation < 1 || sink->separation >= slices)
        status_fail(&context->core.status, BAD_INPUT, "the separation is %d, but must be from 1 to %d",
                    sink->separation, slices - 1);
    else if (require_on_lattice(context, sink->origin, "source"))
        require(context, sink->time_boundary || sink->origin[3] + sink->separation < slices,
                "the sink lies beyond the open end of time");
}

/* Three quarks that cross an antiperiodic boundary change sign. */
static struct hadron_sink sink_of(const qv_sink *given, int slices)
{
    const int time = given->origin[3] + given->separation;
    const bool changes_sign = given->time_boundary < 0 && time >= slices && given->line != QV_MESON;
    return (struct hadron_sink){
        .hadron = hadron_of(given),
        .frame = {.direction = 3, .slice = given->origin[3], .origin = {XYZT(given->origin)}},
        .slice = time % slices,
        .momentum = {given->momentum[0], given->momentum[1], given->momentum[2]},
        .sign = changes_sign ? -1 : 1};
}

qv_status qv_sequential_source(qv_field *out, const qv_field *others, const qv_sink *sink)
{
    qv_context *context = context_of_fields(out, others);
    if (!begin_call(context))
        return QV_BAD_INPUT;
    qv_sink own = QV_SINK_INIT;
    take_struct(context, &own, sizeof own, sink, "qv_sink");
    check_sink(context, &own);
    const bool fit = require_field_pair(context, out, others) && require_alike(context, out, others) &&
                     require_spinors(context, out) && require_propagator(context, out);
    if (!AGREED_ON(context, "the sink", own.line, own.gamma, own.spin, !own.non_relativistic,
                   XYZT(own.origin), own.separation, own.momentum[0], own.momentum[1], own.momentum[2],
                   own.time_boundary) &&
        fit) {
        const struct hadron_sink chosen = sink_of(&own, context->core.domain.geometry.global[3]);
        const struct columns all = first_columns(SPINOR);
        field_zero(&out->field, &all);
        make_sequential_source(&out->field, &chosen, &others->field, &others->field, &context->core.domain);
    }
    return end_queued_call(context);
}

static struct insertion_plan plan_of(const qv_currents *currents, const struct projection *projection)
{
    struct insertion_plan plan = {.momenta = projection->momenta,
                                  .frame = projection->frame,
                                  .source_gamma = currents->source_gamma,
                                  .gammas = {[NO_LINK] = currents->local ? ALL_GAMMAS : 0},
                                  .boundary = {XYZT(currents->boundary)},
                                  .phases = {XYZT(currents->phases)},
                                  .phase_change = {XYZT(currents->phase_change)}};
    for (int mu = 0; mu < 4 && currents->conserved; mu++)
        plan_point_split_current(&plan, mu, 1 << mu);
    for (int path = 0; path < NO_LINK && currents->one_link; path++)
        plan.gammas[path] = ALL_GAMMAS;
    return plan;
}

static void give_currents(const qv_currents *places, const struct insertions *found)
{
    const size_t path_bytes = sizeof(dcomplex[GAMMAS]) * found->momenta.count * found->slices;
    if (places->local)
        memcpy(places->local, insertion_of(found, NO_LINK, 0, 0), path_bytes);
    if (places->conserved)
        conserved_currents((dcomplex *)places->conserved, found, places->hopping);
    if (places->one_link)
        memcpy(places->one_link, found->values, NO_LINK * path_bytes);
}

qv_status qv_measure_currents(const qv_field *sequential, const qv_field *forward, const qv_gauge *gauge,
                              const qv_projection *projection, const qv_currents *currents)
{
    qv_context *context = context_of_fields(sequential, forward);
    if (!begin_call(context))
        return QV_BAD_INPUT;
    qv_currents own = QV_CURRENTS_INIT;
    struct projection chosen;
    take_struct(context, &own, sizeof own, currents, "qv_currents");
    const bool uses_links = own.conserved || own.one_link;
    const bool fit =
        require_alike(context, sequential, forward) && require_spinors(context, forward) &&
        require_propagator(context, forward) &&
        require(context, own.source_gamma >= 0 && own.source_gamma < GAMMAS, "gamma must be from 0 to 15") &&
        (!uses_links || require_links(context, gauge));
    for (int mu = 0; mu < 4; mu++)
        require(context, isfinite(own.boundary[mu] + own.phases[mu] + own.phase_change[mu] + own.hopping[mu]),
                "a boundary, a phase or a hopping is not finite");
    AGREED_ON(context, "the currents", links_signature(gauge), own.source_gamma, XYZT(own.boundary),
              XYZT(own.phases), XYZT(own.hopping), !own.local, !own.conserved, !own.one_link);
    AGREED_ON(context, "the change of the phases", XYZT(own.phase_change));
    if (!take_projection(context, &chosen, projection) || !fit)
        return end_call(context);

    const struct insertion_plan plan = plan_of(&own, &chosen);
    struct pool scratch = {.device = &context->core.domain.device};
    struct insertions found;
    measure_insertions(&found, &scratch, &plan, &sequential->field, &forward->field,
                       uses_links ? &gauge->links : NULL, &context->core.domain);
    if (has_results(context))
        give_currents(&own, &found);
    pool_release(&scratch);
    return end_call(context);
}
