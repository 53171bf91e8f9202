/* Sources, and the smearing of quarks. */
#include "physics/quarks/sources.h"

#include "api/physics/checks.h"
#include "lib/fields/algebra.h"
#include "physics/contractions/wall_sink.h"

_Static_assert(QV_ONLY_EVEN_SITES == (int)EVEN_PARITY && QV_ONLY_ODD_SITES == (int)ODD_PARITY,
               "public and private constants are the same numbers");

static void take_displacement(qv_context *context, struct displacement *displacement, const int sites[3])
{
    for (int mu = 0; mu < 3; mu++) {
        require(context, !sites[mu] || !displacement->length, "a displacement must lie along one axis");
        require(context, sites[mu] >= -MAX_EXTENT && sites[mu] <= MAX_EXTENT,
                "the displacement is beyond any lattice");
        if (sites[mu])
            *displacement = (struct displacement){.direction = mu, .length = sites[mu]};
    }
}

/* Collective. Sets the smearing and the displacement. */
static void take_shell(qv_context *context, struct source *source, const qv_shell *given,
                       const qv_gauge *gauge)
{
    enum { MAX_STEPS = 10000 };
    qv_shell own = QV_SHELL_INIT;
    if (given && take_struct(context, &own, sizeof own, given, "qv_shell"))
        require_links(context, gauge);
    struct gaussian *gaussian = &source->smearing;
    *gaussian = (struct gaussian){.width = own.width,
                                  .steps = own.steps,
                                  .left_out = 3,
                                  .boost = {own.boost[0], own.boost[1], own.boost[2]}};
    take_displacement(context, &source->displacement, own.displacement);
    require(context, own.steps >= 0 && own.steps <= MAX_STEPS, "a shell's steps must be from 0 to 10000");
    require(context, own.width >= 0 && isfinite(own.width),
            "a shell's width must be finite, and not negative");
    for (int mu = 0; mu < 3; mu++)
        require(context, fabs(own.boost[mu]) <= MAX_EXTENT, "the boost is beyond any lattice");
    require(context, own.width > 0 || !is_moving(gaussian->boost), "a boost needs a width");
    if (own.steps < least_stable_steps(gaussian))
        status_fail(&context->core.status, BAD_INPUT,
                    "a shell of width %g needs at least %.15g steps; with %d its iteration is unstable",
                    own.width, least_stable_steps(gaussian), own.steps);
    AGREED_ON(context, "the shell or its links", !given, own.width, own.steps, XYZT(gaussian->boost),
              source->displacement.direction, source->displacement.length, links_signature(gauge));
}

/* Collective. */
static void take_source(qv_context *context, struct source *source, const qv_source *given)
{
    static const enum profile profiles[] = {[QV_POINT] = POINT,
                                            [QV_WALL] = WALL,
                                            [QV_CORNER_WALL] = CORNER_WALL,
                                            [QV_VOLUME] = VOLUME,
                                            [QV_NOISE] = NOISE};
    qv_source own = QV_SOURCE_INIT;
    take_struct(context, &own, sizeof own, given, "qv_source");
    const bool is_known =
        require(context, (unsigned)own.kind < COUNT_OF(profiles), "the kind of source is unknown");
    const int last = context->core.domain.geometry.global[3] - 1;
    *source = (struct source){.profile = is_known ? profiles[own.kind] : POINT,
                              .at = {XYZT(own.at)},
                              .direction = 3,
                              .wave = {XYZT(own.wave)},
                              .noise = {.roots = own.roots,
                                        .seed = own.seed,
                                        .by_spin = own.by_spin,
                                        .by_colour = own.by_colour,
                                        .first_slice = own.is_on_one_slice ? own.at[3] : 0,
                                        .last_slice = own.is_on_one_slice ? own.at[3] : last,
                                        .sites = (enum noise_sites)own.sites}};
    require_on_lattice(context, own.at, "source");
    for (int mu = 0; mu < 4; mu++)
        require(context, fabs(own.wave[mu]) <= MAX_EXTENT, "the source's momentum is beyond any lattice");
    require(context, !is_moving(own.wave) || own.kind == QV_WALL || own.kind == QV_VOLUME,
            "only a wall or a volume has a momentum");
    require(context, own.roots == 2 || own.roots == 4, "noise has 2 roots or 4");
    require(context, (unsigned)own.sites <= QV_ONLY_ODD_SITES, "the sites of the noise are unknown");
    AGREED_ON(context, "the source", own.kind, XYZT(own.at), XYZT(own.wave), (double)(own.seed >> 32),
              (uint32_t)own.seed, own.roots, !own.by_spin, !own.by_colour, !own.is_on_one_slice, own.sites);
}

qv_status qv_field_set_source(qv_field *out, const qv_source *source, const qv_shell *shell,
                              const qv_gauge *gauge)
{
    if (!out || !begin_call(out->context))
        return QV_BAD_INPUT;
    qv_context *context = out->context;
    struct source chosen;
    take_source(context, &chosen, source);
    take_shell(context, &chosen, shell, gauge);
    if (shell && require(context, chosen.profile == POINT, "only a point source takes a shell") &&
        require_spinors(context, out))
        chosen.profile = SHELL;
    const int columns = source_columns(&chosen, quark_kind_of(&out->field.space));
    if (require_four_dimensions(context, out) && width_of(out) < columns)
        status_fail(&context->core.status, BAD_INPUT, "the source has %d columns, and the field only %d",
                    columns, width_of(out));
    if (!AGREED_ON(context, "the field", field_signature(out))) {
        const struct columns all = first_columns(width_of(out));
        field_zero(&out->field, &all);
        make_source(&out->field, &chosen, shell ? &gauge->links : NULL, &context->core.domain);
    }
    return end_queued_call(context);
}

/* Collective. A sequential source lies on one time slice, and needs no work on the others. */
static void look_for_one_slice(struct gaussian *gaussian, const struct field *propagator,
                               struct domain *domain)
{
    const int slices = domain->geometry.global[3];
    struct pool scratch = {.device = &domain->device};
    double *norms = pool_take(&scratch, HOST_MEMORY, sizeof(double) * slices);
    int found = 0;
    if (!comm_agree(&domain->comm) && !slice_norms(norms, propagator, 3, domain) && norms) {
        for (int t = 0; t < slices; t++) {
            found += norms[t] != 0;
            gaussian->slice = norms[t] != 0 ? t : gaussian->slice;
        }
    }
    gaussian->has_one_slice = found == 1;
    pool_release(&scratch);
}

qv_status qv_field_smear(qv_field *out, const qv_field *in, const qv_shell *shell, const qv_gauge *gauge,
                         int is_source)
{
    qv_context *context = context_of_fields(out, in);
    if (!begin_call(context))
        return QV_BAD_INPUT;
    struct domain *domain = &context->core.domain;
    struct source chosen = {0};
    const bool fit = require(context, shell, "the shell is NULL") && require_field_pair(context, out, in) &&
                     require_alike(context, out, in) && require_spinors(context, in);
    take_shell(context, &chosen, shell, gauge);
    if (AGREED_ON(context, "the fields, or the end that is smeared", field_signature(in), !is_source) || !fit)
        return end_call(context);
    const struct columns all = first_columns(width_of(in));
    if (is_source && all.count == SPINOR && !chosen.displacement.length)
        look_for_one_slice(&chosen.smearing, &in->field, domain);
    if (chosen.smearing.has_one_slice)
        field_zero(&out->field, &all);
    smear_and_displace(&out->field, &in->field, all.count, is_source ? SOURCE_END : SINK_END,
                       &chosen.smearing, &chosen.displacement, &gauge->links, domain);
    return end_queued_call(context);
}

qv_status qv_field_sum_slices(qv_field *out, const qv_field *in)
{
    qv_context *context = context_of_fields(out, in);
    if (!begin_call(context))
        return QV_BAD_INPUT;
    const bool fit = require_field_pair(context, out, in) && require_alike(context, out, in) &&
                     require_spinors(context, in);
    if (!AGREED_ON(context, "the fields' width", field_signature(in)) && fit)
        make_wall_sink(&out->field, &in->field, width_of(in), 3, &context->core.domain);
    return end_queued_call(context);
}
