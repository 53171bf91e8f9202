/* The constructors of staggered operators, and of any at another mass. */
#include "dslash/staggered/staggered.h"

#include "api/operator.h"
#include "dslash/mobius/mobius.h"

_Static_assert(QV_NAIVE == (int)NAIVE_STAGGERED && QV_ASQTAD == (int)ASQTAD && QV_HISQ == (int)HISQ,
               "public and private kinds are the same numbers");

/* The ranges of the mass, epsilon and u0 are far wider than physics needs. They keep a slip from overflowing
 * the inner iteration's numbers. */
static void check_mass(qv_context *context, double mass)
{
    require(context, fabs(mass) <= 1000, "a staggered mass must be a number from -1000 to 1000");
}

/* What all constructors take. The rest is that of naive quarks. */
static struct staggered_action action_with(qv_context *context, double mass, const double boundary[4],
                                           const double phases[4])
{
    struct staggered_action action = {.kind = NAIVE_STAGGERED, .mass = mass, .u0 = 1};
    check_mass(context, mass);
    for (int mu = 0; mu < 4; mu++) {
        require(context, isfinite(boundary[mu]) && isfinite(phases[mu]), "the action holds NaN or infinity");
        action.boundary[mu] = boundary[mu];
        action.phase[mu] = M_PI * phases[mu] / context->core.domain.geometry.global[mu];
    }
    return action;
}

static struct staggered_action smeared_action_of(qv_context *context, const qv_staggered_action *given)
{
    require(context, given->kind == QV_NAIVE || given->kind == QV_ASQTAD || given->kind == QV_HISQ,
            "the kind of staggered quarks is unknown");
    require(context, given->kind == QV_HISQ || given->epsilon == 0, "only HISQ quarks take an epsilon");
    require(context, given->kind == QV_ASQTAD || given->u0 == 1, "only asqtad quarks take a u0");
    require(context, fabs(given->epsilon) <= 2, "epsilon must be a number from -2 to 2");
    require(context, given->u0 >= 0.5 && given->u0 <= 2, "u0 must be a number from 0.5 to 2");
    struct staggered_action action = action_with(context, given->mass, given->boundary, given->phases);
    action.kind = (enum staggered_kind)given->kind;
    action.epsilon = given->epsilon;
    action.u0 = given->u0;
    return action;
}

static qv_status agreed_on_action(qv_context *context, const struct staggered_action *action, bool hold_eta)
{
    return AGREED_ON(context, "the action", action->kind, action->mass, action->epsilon, action->u0,
                     XYZT(action->boundary), XYZT(action->phase), hold_eta);
}

qv_status qv_operator_create_staggered(const qv_gauge *gauge, const qv_staggered_action *action,
                                       qv_operator **op)
{
    if (op)
        *op = NULL;
    if (!gauge || !begin_call(gauge->context))
        return QV_BAD_INPUT;
    qv_context *context = gauge->context;
    qv_staggered_action own = QV_STAGGERED_ACTION_INIT;
    require(context, op, "the place for the operator is NULL");
    require(context, gauge->usable, "the links are unusable after a failed call");
    take_struct(context, &own, sizeof own, action, "qv_staggered_action");
    const struct staggered_action chosen = smeared_action_of(context, &own);

    qv_operator *self = operator_begin(context);
    if (!AGREED_ON(context, "the gauge field", gauge->number) && !agreed_on_action(context, &chosen, false) &&
        self)
        self->fermion = staggered_create(&self->pool, &context->core.domain, &gauge->links, &chosen);
    return operator_finish(context, self, op);
}

static void check_links(qv_context *context, const qv_gauge *links)
{
    require(context, links->context == context, "the fat and the long links belong to two contexts");
    require(context, links->usable, "the links are unusable after a failed call");
}

qv_status qv_operator_create_of_links(const qv_gauge *fat_links, const qv_gauge *long_links,
                                      const qv_staggered_links *links, qv_operator **op)
{
    if (op)
        *op = NULL;
    const qv_gauge *either = fat_links ? fat_links : long_links;
    if (!either || !begin_call(either->context))
        return QV_BAD_INPUT;
    qv_context *context = either->context;
    qv_staggered_links own = QV_STAGGERED_LINKS_INIT;
    require(context, op, "the place for the operator is NULL");
    require(context, fat_links, "the fat links are NULL");
    check_links(context, either);
    if (long_links)
        check_links(context, long_links);
    take_struct(context, &own, sizeof own, links, "qv_staggered_links");
    const struct staggered_action action = action_with(context, own.mass, own.boundary, own.phases);

    const struct staggered_links given = {
        .fat = &either->links, .naik = long_links ? &long_links->links : NULL, .hold_eta = own.hold_eta != 0};
    qv_operator *self = operator_begin(context);
    if (!AGREED_ON(context, "the fat or the long links", either->number,
                   long_links ? long_links->number : 0) &&
        !agreed_on_action(context, &action, given.hold_eta) && self)
        self->fermion = staggered_of_links(&self->pool, &context->core.domain, &given, &action);
    return operator_finish(context, self, op);
}

qv_status qv_operator_create_at_mass(const qv_operator *model, double mass, qv_operator **op)
{
    if (op)
        *op = NULL;
    if (!model || !begin_call(model->context))
        return QV_BAD_INPUT;
    qv_context *context = model->context;
    require(context, op, "the place for the operator is NULL");
    require(context, is_staggered(model) || is_mobius(model),
            "only a staggered or domain-wall operator shares its links with another mass: use "
            "qv_operator_create");
    if (is_staggered(model))
        check_mass(context, mass);

    qv_operator *self = operator_begin(context);
    if (self && !context->core.status.code) {
        self->time_direction = model->time_direction;
        self->fermion =
            (is_mobius(model) ? mobius_with_mass : staggered_with_mass)(&self->pool, model->fermion, mass);
    }
    AGREED_ON(context, "the operator or the mass", model->number, mass);
    return operator_finish(context, self, op);
}
