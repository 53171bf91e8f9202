/* Two-point functions. */
#include "api/physics/checks.h"
#include "physics/contractions/spectrum.h"

#include <string.h>

_Static_assert(QV_GAMMAS == (int)MESONS && QV_BARYONS == (int)BARYONS &&
                   QV_SPECTRUM_CURRENTS == (int)CURRENTS && QV_MAX_MOMENTA == (int)MAX_LISTED_MOMENTA,
               "public and private constants are the same numbers");

static void give_spectrum(const qv_spectrum *places, const struct spectrum *found)
{
    const size_t channel_bytes = sizeof(dcomplex) * found->momenta.count * found->slices;
    if (found->mesons && places->meson_values)
        memcpy(places->meson_values, found->mesons, MESONS * channel_bytes);
    if (found->baryons && places->baryon_values)
        memcpy(places->baryon_values, found->baryons, found->baryon_count * channel_bytes);
    if (found->currents && places->current_values)
        memcpy(places->current_values, found->currents, sizeof(double[CURRENTS]) * found->slices);
}

/* Collective. */
static struct link_factors link_factors_of(qv_context *context, const qv_spectrum *spectrum,
                                           const double phases[4])
{
    const double *space = spectrum->space_boundary;
    const struct link_factors factors = {.boundary = {space[0], space[1], space[2], spectrum->time_boundary},
                                         .phases = {XYZT(phases)}};
    for (int mu = 0; mu < 4; mu++)
        require(context, isfinite(factors.boundary[mu] + factors.phases[mu]),
                "a boundary or a phase is not finite");
    AGREED_ON(context, "the boundary and the phases", XYZT(factors.boundary), XYZT(factors.phases));
    return factors;
}

qv_status qv_measure_spectrum(const qv_field *first, const qv_field *second, const qv_gauge *gauge,
                              const qv_projection *projection, const qv_spectrum *spectrum)
{
    qv_context *context = context_of_fields(first, second);
    if (!begin_call(context))
        return QV_BAD_INPUT;
    qv_spectrum own = QV_SPECTRUM_INIT;
    struct projection chosen;
    take_struct(context, &own, sizeof own, spectrum, "qv_spectrum");
    const int baryons = own.baryon_values ? own.baryons : 0;
    const bool fit =
        require_alike(context, first, second) && require_propagator(context, first) &&
        require(context, baryons >= 0 && baryons <= ALL_BARYONS, "there are only the baryons 0 to 16") &&
        require(context, own.time_boundary >= -1 && own.time_boundary <= 1,
                "the boundary in time must be 1, -1 or 0") &&
        (!(baryons || own.current_values) || require_spinors(context, first)) &&
        (!own.current_values || require_links(context, gauge));
    AGREED_ON(context, "the spectrum", field_signature(first), links_signature(gauge), own.time_boundary,
              !own.time_reversal, baryons, !own.has_own_antiquark, !own.meson_values, !own.current_values);
    const struct link_factors factors[2] = {link_factors_of(context, &own, own.first_phases),
                                            link_factors_of(context, &own, own.second_phases)};
    require(context,
            !baryons || !own.time_reversal || (own.first_phases[3] == 0 && own.second_phases[3] == 0),
            "with a phase in time, a baryon's mirror image has another phase, so time reversal cannot "
            "average them");
    if (!take_projection(context, &chosen, projection) || !fit)
        return end_call(context);

    const struct spectrum_plan plan = {.mesons = own.meson_values,
                                       .currents = own.current_values,
                                       .baryons = baryons,
                                       .has_own_antiquark = own.has_own_antiquark,
                                       .time_reversal = own.time_reversal,
                                       .momenta = chosen.momenta,
                                       .frame = chosen.frame,
                                       .boundary = own.time_boundary,
                                       .has_link_factors = true,
                                       .link_factors = {factors[0], factors[1]}};
    struct pool scratch = {.device = &context->core.domain.device};
    struct spectrum found;
    measure_spectrum(&found, &scratch, &plan, &first->field, &second->field,
                     plan.currents ? &gauge->links : NULL, &context->core.domain);
    if (has_results(context))
        give_spectrum(&own, &found);
    pool_release(&scratch);
    return end_call(context);
}
