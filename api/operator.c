#include "api/handles.h"
#include "dslash/hop.h"

#include <stdlib.h>

static bool is_valid(qv_context *context, const qv_action *action)
{
    double sum = action->mass + action->csw + action->twisted_mass;
    for (int mu = 0; mu < 4; mu++)
        sum += action->boundary[mu] + action->phases[mu];
    if (action->time_direction == -1)
        return require(context, isfinite(sum), "the action holds NaN or infinity");
    return require(context, isfinite(sum + action->xi0 + action->nu + action->csw_time),
                   "the action holds NaN or infinity") &&
           require(context, action->time_direction >= 0 && action->time_direction < 4,
                   "the time direction must be from -1 to 3") &&
           require(context, action->xi0 > 0 && action->nu > 0,
                   "the anisotropies xi0 and nu must be positive");
}

static struct action coefficients_of(const qv_action *given, const int lattice[4])
{
    const int time = given->time_direction;
    struct action action = {.mass = given->mass, .twist = given->twisted_mass};
    for (int mu = 0; mu < 4; mu++) {
        action.hopping[mu] = time < 0 || mu == time ? 1 : given->nu / given->xi0;
        action.boundary[mu] = given->boundary[mu];
        action.phase[mu] = M_PI * given->phases[mu] / lattice[mu];
        for (int nu = mu + 1; nu < 4; nu++)
            action.clover[mu][nu] = time < 0                   ? given->csw
                                    : mu == time || nu == time ? given->csw_time
                                                               : given->csw / given->xi0;
    }
    return action;
}

qv_status qv_operator_create(const qv_gauge *gauge, const qv_action *action, qv_operator **op)
{
    if (op)
        *op = NULL;
    if (!gauge || !begin_call(gauge->context))
        return QV_BAD_INPUT;
    qv_context *context = gauge->context;
    qv_action own = QV_ACTION_INIT;
    qv_operator *self = NULL;
    if (require(context, op, "the place for the operator is NULL") &&
        require(context, gauge->usable, "the links are unusable after a failed read") &&
        take_struct(context, &own, sizeof own, action, "qv_action") && is_valid(context, &own))
        self = allocate_handle(&context->status, sizeof *self);
    if (!agreed(context) && self) {
        const struct action coefficients = coefficients_of(&own, context->domain.geometry.global);
        self->context = context;
        dirac_create(&self->dirac, &context->domain, &context->layout, &gauge->links, &coefficients);
    }
    if (context->status.code)
        qv_operator_destroy(self);
    else if (op)
        *op = self;
    return (qv_status)context->status.code;
}

void qv_operator_destroy(qv_operator *op)
{
    if (op)
        dirac_destroy(&op->dirac);
    free(op);
}

qv_status qv_operator_apply(const qv_operator *op, qv_field *out, const qv_field *in, int adjoint)
{
    if (!op || !begin_call(op->context))
        return QV_BAD_INPUT;
    qv_context *context = op->context;
    struct pool scratch = {.device = &context->domain.device};
    struct hopper hopper = {0};
    const struct columns all =
        first_columns(require_field_pair(context, out, in) ? in->parity->view.columns : 0);
    hopper_create(&hopper, &scratch, &op->dirac, all.count);
    if (!agreed(context))
        hop_whole_operator(&hopper, out->parity, in->parity, adjoint, &all);
    device_wait(scratch.device, COMPUTE_STREAM);
    hopper_destroy(&hopper);
    pool_release(&scratch);
    return agreed(context);
}
