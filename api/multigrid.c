#include "api/handles.h"

#include <stdlib.h>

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
        take_struct(context, &own, sizeof own, options, "qv_multigrid_options"))
        self = allocate_handle(&context->core.status, sizeof *self);
    const double number = next_number(context);
    if (self)
        *self = (qv_multigrid){.context = context,
                               .space = {.plan = multigrid_plan_of(&own, &context->core.domain)},
                               .number = number};
    if (AGREED_ON(context, "multigrid's options", own.precision, own.levels, own.vectors, XYZT(own.block),
                  XYZT(own.coarse_block), own.setup_rounds, own.smoother, own.sweeps,
                  SCHWARZ_VALUES(own.schwarz), own.coarse_tolerance))
        qv_multigrid_destroy(self);
    else if (multigrid)
        *multigrid = self;
    return (qv_status)context->core.status.code;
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
    qv_context *context_of_op = op ? op->context : NULL;
    qv_context *context = multigrid ? multigrid->context : context_of_op;
    if (!begin_call(context))
        return QV_BAD_INPUT;
    require(context, multigrid && op && op->context == context,
            "the set-up or the operator is NULL, or they belong to two contexts");
    require(context, !op || !is_staggered(op), "multigrid does not serve staggered quarks");
    require(context, !op || !is_mobius(op), "multigrid does not serve domain-wall quarks");
    const qv_status status = AGREED_ON(context, "the set-up or the operator",
                                       multigrid ? multigrid->number : 0, op ? op->number : 0);
    if (status == QV_OK && multigrid && op)
        null_space_update(&multigrid->space, op->fermion);
    return end_call(context);
}
