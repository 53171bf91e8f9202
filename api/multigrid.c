#include "api/multigrid.h"

#include <stdlib.h>

_Static_assert(QV_SMOOTHER_GAUSS_SEIDEL == (int)SMOOTHER_GAUSS_SEIDEL &&
                   QV_SMOOTHER_SCHWARZ == (int)SMOOTHER_SCHWARZ,
               "public and private smoothers are the same numbers");

/* Without vectors a CPU is bound by its arithmetic, to which unpacking only adds. */
enum precision precision_of(const qv_context *context, qv_precision precision)
{
    if (precision == QV_PRECISION_AUTO)
        return context->domain.device.target == TARGET_SCALAR ? SINGLE : HALF;
    return precision - QV_DOUBLE;
}

struct schwarz_plan schwarz_plan_of(qv_context *context, const qv_schwarz *given)
{
    require(context,
            given->cycles >= 0 && given->steps >= 0 && given->cycles <= QV_MAX_REPEATS &&
                given->steps <= QV_MAX_REPEATS,
            "Schwarz's cycles and steps must be from 0 to QV_MAX_REPEATS");
    return (struct schwarz_plan){{XYZT(given->block)}, given->cycles, given->steps};
}

static bool are_valid(qv_context *context, const qv_multigrid_options *options)
{
    return require(context, (unsigned)options->precision <= QV_HALF, "the precision is unknown") &&
           require(context, (unsigned)options->smoother <= QV_SMOOTHER_SCHWARZ, "the smoother is unknown") &&
           require(context,
                   (unsigned)options->setup_rounds <= QV_MAX_REPEATS &&
                       (unsigned)options->sweeps <= QV_MAX_REPEATS,
                   "multigrid's set-up rounds and sweeps must be from 0 to QV_MAX_REPEATS") &&
           require(context, options->coarse_tolerance >= 0 && options->coarse_tolerance < 1,
                   "the coarse tolerance must be from 0 to below 1");
}

qv_status qv_multigrid_create(qv_context *context, const qv_multigrid_options *options,
                              qv_multigrid **multigrid)
{
    if (multigrid)
        *multigrid = NULL;
    if (!begin_call(context))
        return QV_BAD_INPUT;
    qv_multigrid_options own = QV_MULTIGRID_OPTIONS_INIT;
    qv_multigrid *self = NULL;
    if (require(context, multigrid, "the place for the multigrid set-up is NULL") &&
        take_struct(context, &own, sizeof own, options, "qv_multigrid_options") && are_valid(context, &own))
        self = allocate_handle(&context->status, sizeof *self);
    if (self) {
        self->context = context;
        self->space.plan = (struct multigrid_plan){precision_of(context, own.precision),
                                                   own.levels,
                                                   own.vectors,
                                                   {{XYZT(own.block)}, {XYZT(own.coarse_block)}},
                                                   own.setup_rounds,
                                                   (enum smoother)own.smoother,
                                                   own.sweeps,
                                                   schwarz_plan_of(context, &own.schwarz),
                                                   own.coarse_tolerance};
        multigrid_complete_plan(&self->space.plan, &context->domain, &context->status);
    }
    const double number = next_number(context);
    if (self)
        self->number = number;
    if (AGREED_ON(context, "multigrid's options", own.precision, own.levels, own.vectors, XYZT(own.block),
                  XYZT(own.coarse_block), own.setup_rounds, own.smoother, own.sweeps,
                  SCHWARZ_VALUES(own.schwarz), own.coarse_tolerance))
        qv_multigrid_destroy(self);
    else if (multigrid)
        *multigrid = self;
    return (qv_status)context->status.code;
}

void qv_multigrid_destroy(qv_multigrid *multigrid)
{
    if (!multigrid)
        return;
    null_space_release(&multigrid->space);
    end_call(multigrid->context);
    free(multigrid);
}

qv_status qv_multigrid_refresh(qv_multigrid *multigrid, const qv_operator *op)
{
    qv_context *context = multigrid ? multigrid->context : op ? op->context : NULL;
    if (!begin_call(context))
        return QV_BAD_INPUT;
    require(context, multigrid && op && op->context == context,
            "the set-up or the operator is NULL, or they belong to two contexts");
    if (!AGREED_ON(context, "the set-up or the operator", multigrid ? multigrid->number : 0,
                   op ? op->number : 0) &&
        multigrid && op)
        null_space_update(&multigrid->space, &op->dirac);
    return end_call(context);
}
