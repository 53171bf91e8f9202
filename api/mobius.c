/* The constructor of domain-wall operators, and the ways into and out of their fifth dimension. */
#include "dslash/mobius/mobius.h"

#include "api/operator.h"
#include "dslash/mobius/walls.h"

static struct mobius_action mobius_action_from(const qv_mobius_action *given, const struct domain *domain)
{
    const qv_action wilson = {.mass = given->mass,
                              .boundary = {XYZT(given->boundary)},
                              .phases = {XYZT(given->phases)},
                              .time_direction = given->time_direction,
                              .scaled_links = given->scaled_links,
                              .xi0 = given->xi0,
                              .nu = given->nu};
    return (struct mobius_action){
        .wilson = action_of(&wilson, domain),
        .walls = {.slices = given->ls, .m5 = given->m5, .b = given->b, .c = given->c}};
}

qv_status qv_operator_create_mobius(const qv_gauge *gauge, const qv_mobius_action *action, qv_operator **op)
{
    if (op)
        *op = NULL;
    if (!gauge || !begin_call(gauge->context))
        return QV_BAD_INPUT;
    qv_context *context = gauge->context;
    qv_mobius_action own = QV_MOBIUS_ACTION_INIT;
    require(context, op, "the place for the operator is NULL");
    require(context, gauge->usable, "the links are unusable after a failed call");
    take_struct(context, &own, sizeof own, action, "qv_mobius_action");
    const struct mobius_action chosen = mobius_action_from(&own, &context->core.domain);
    mobius_check(&chosen, &context->core.status);

    qv_operator *self = operator_begin(context);
    if (!AGREED_ON(context, "the gauge field", gauge->number) &&
        !AGREED_ON(context, "the action", own.mass, own.m5, own.ls, own.b, own.c, XYZT(own.boundary),
                   XYZT(own.phases), own.time_direction, !own.scaled_links, XYZT(chosen.wilson.hopping)) &&
        self) {
        self->time_direction = own.time_direction == -1 ? 3 : own.time_direction;
        self->fermion =
            mobius_create(&self->pool, &context->core.domain, &context->core.layout, &gauge->links, &chosen);
    }
    return operator_finish(context, self, op);
}

/* Collective. Whether the ranks agree, and the fields suit the operator. */
static bool take_fields(qv_context *context, const qv_operator *op, const qv_field *five,
                        const qv_field *four, int depth)
{
    const bool are_valid =
        require(context, op && is_mobius(op), "the operator is NULL, or is none of domain-wall quarks") &&
        op && require_field_pair(context, five, four) && require_field_for(context, op->fermion, five) &&
        require(context, site_numbers(&four->field.space) == SPINOR,
                "eta and q are fields of spinors: make them with qv_field_create") &&
        require(context, width_of(five) == width_of(four), "the two fields differ in width") &&
        require(context, depth >= 0 && depth < op->fermion->space.site_records,
                "the depth must be from 0 to Ls - 1");
    return !AGREED_ON(context, "the operator, the fields' width or the depth", op ? op->number : 0,
                      width_of(four), depth) &&
           are_valid;
}

qv_status qv_mobius_lift(const qv_operator *op, qv_field *chi, const qv_field *eta)
{
    qv_context *context = op ? op->context : context_of_fields(chi, eta);
    if (!begin_call(context))
        return QV_BAD_INPUT;
    if (take_fields(context, op, chi, eta, 0))
        walls_lift(&chi->field, &eta->field, op->fermion, width_of(eta));
    return end_call(context);
}

qv_status qv_mobius_project(const qv_operator *op, qv_field *q, const qv_field *psi, int depth)
{
    qv_context *context = op ? op->context : context_of_fields(q, psi);
    if (!begin_call(context))
        return QV_BAD_INPUT;
    if (take_fields(context, op, psi, q, depth)) {
        const struct columns all = first_columns(width_of(q));
        walls_project(&q->field, &psi->field, depth, &all);
        device_wait(&context->core.domain.device, COMPUTE_STREAM);
        agreed(context);
    }
    return end_call(context);
}
