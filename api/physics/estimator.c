/* Loops and one-end mesons from noise. */
#include "physics/noise/estimator.h"

#include "api/physics/checks.h"

#include <limits.h>
#include <stdlib.h>

struct qv_estimator {
    qv_context *context;
    double number; /* see next_number */
    struct pool pool;
    struct estimate_plan plan;
    struct estimator estimator;
    int columns, done;
};

static void check_estimate(qv_context *context, const qv_estimate *e, const struct frame *frame)
{
    enum { MAX_HITS = 100000 };
    const int *lattice = context->core.domain.geometry.global;
    const int margin = e->open_time ? 1 : 0;
    require(context, e->kind == QV_LOOPS || e->kind == QV_ONE_END, "the kind of estimate is unknown");
    require(context, e->roots == 2 || e->roots == 4, "noise has 2 roots or 4");
    require(context, e->first_hit >= 0 && e->hits >= 1 && e->hits <= MAX_HITS - e->first_hit,
            "there must be a hit, and their numbers run from 0 to 99999");
    require(context, lattice[3] > 2 * margin, "the open boundaries leave no slice for the noise");
    for (int mu = 0; mu < 4; mu++) {
        require(context, e->spacing[mu] >= 1 && lattice[mu] % e->spacing[mu] == 0,
                "each spacing must divide its extent");
        require(context, frame->origin[mu] == 0, "an estimate's origin must be 0");
    }
    if (e->kind == QV_LOOPS) {
        require(context, !e->slice && !e->slice_step, "the noise of loops has no slice");
        return;
    }
    require(context, e->spacing[3] == 1, "one-end noise is on one slice, so it has no dilution in time");
    require(context, e->slice >= margin && e->slice < lattice[3] - margin,
            "the slice is off the lattice, or is an open boundary");
    require(context, e->slice_step >= 0 && e->slice_step < lattice[3],
            "the step of the slice must be from 0 to below the extent");
    require(context, !e->open_time || !e->slice_step,
            "with open boundaries the slices are not alike, so the slice has no step");
}

static struct estimate_plan plan_of(const qv_estimate *e, const struct momentum_set *momenta, int slices)
{
    const int margin = e->open_time ? 1 : 0;
    const bool are_loops = e->kind == QV_LOOPS;
    return (struct estimate_plan){.kind = are_loops ? LOOPS : ONE_END_MESONS,
                                  .seed = e->seed,
                                  .roots = e->roots,
                                  .dilution = {.by_spin = e->by_spin,
                                               .by_colour = e->by_colour,
                                               .by_parity = e->by_parity,
                                               .spacing = {XYZT(e->spacing)}},
                                  .momenta = *momenta,
                                  .first_slice = are_loops ? margin : e->slice,
                                  .last_slice = are_loops ? slices - 1 - margin : e->slice,
                                  .slice_step = e->slice_step,
                                  .slices = slices,
                                  .first_hit = e->first_hit,
                                  .hits = e->hits};
}

static void prepare(qv_estimator *self, qv_context *context, const struct estimate_plan *plan)
{
    *self = (qv_estimator){.context = context, .pool.device = &context->core.domain.device, .plan = *plan};
    if (!require(context, columns_per_hit(plan) <= INT_MAX / plan->hits,
                 "the hits would need more solves than can be counted"))
        return;
    self->columns = plan->hits * (int)columns_per_hit(plan);
    estimator_create(&self->estimator, &self->pool, &self->plan, &context->core.layout,
                     &context->core.domain);
}

qv_status qv_estimator_create(qv_context *context, const qv_estimate *estimate,
                              const qv_projection *projection, qv_estimator **estimator, int *columns)
{
    if (estimator)
        *estimator = NULL;
    if (!begin_call(context))
        return QV_BAD_INPUT;
    qv_estimate own = QV_ESTIMATE_INIT;
    struct projection chosen;
    require(context, estimator && columns, "the place for the estimator or its columns is NULL");
    take_struct(context, &own, sizeof own, estimate, "qv_estimate");
    take_projection(context, &chosen, projection);
    check_estimate(context, &own, &chosen.frame);
    if (AGREED_ON(context, "the estimate", own.kind, (double)(own.seed >> 32), (uint32_t)own.seed, own.roots,
                  own.first_hit, own.hits, !own.by_spin, !own.by_colour, !own.by_parity, XYZT(own.spacing),
                  !own.open_time, own.slice, own.slice_step))
        return end_call(context);

    const struct estimate_plan plan = plan_of(&own, &chosen.momenta, context->core.domain.geometry.global[3]);
    qv_estimator *self = allocate_handle(&context->core.status, sizeof *self);
    if (self)
        prepare(self, context, &plan);
    if (agreed(context) || !self || !estimator || !columns) {
        qv_estimator_destroy(self);
        return end_call(context);
    }
    self->number = next_number(context);
    *estimator = self;
    *columns = self->columns;
    return end_call(context);
}

void qv_estimator_destroy(qv_estimator *estimator)
{
    if (!estimator)
        return;
    pool_release(&estimator->pool);
    end_call(estimator->context);
    free(estimator);
}

/* Collective. */
static bool take_batch(const qv_estimator *estimator, const qv_field *sources, const qv_field *solutions)
{
    qv_context *context = estimator->context;
    if (require_alike(context, sources, solutions) && require_spinors(context, sources))
        require(context,
                width_of(sources) <= MAX_PIECES && width_of(sources) <= estimator->columns - estimator->done,
                "a batch has at most twelve columns, and no more than are left");
    return !AGREED_ON(context, "the estimator or the batch", estimator->number, width_of(sources));
}

qv_status qv_estimator_sources(const qv_estimator *estimator, qv_field *sources)
{
    if (!estimator || !begin_call(estimator->context))
        return QV_BAD_INPUT;
    if (take_batch(estimator, sources, sources) && has_results(estimator->context))
        estimator_make_sources(&estimator->estimator, &sources->field, estimator->done, width_of(sources));
    return end_queued_call(estimator->context);
}

qv_status qv_estimator_add(qv_estimator *estimator, const qv_field *sources, const qv_field *solutions)
{
    if (!estimator || !begin_call(estimator->context))
        return QV_BAD_INPUT;
    const bool fit = take_batch(estimator, sources, solutions);
    if (fit && has_results(estimator->context))
        estimator_add_solutions(&estimator->estimator, &sources->field, &solutions->field, estimator->done,
                                width_of(sources));
    if (!end_queued_call(estimator->context))
        estimator->done += width_of(sources);
    return end_call(estimator->context);
}

const double *qv_estimator_values(const qv_estimator *estimator)
{
    return estimator && estimator->done == estimator->columns ? (const double *)estimator->estimator.values
                                                              : NULL;
}
