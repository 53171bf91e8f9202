#include "api/arrays.h"
#include "api/handles.h"
#include "dslash/schur.h"

#include <stdlib.h>

_Static_assert(QV_SCHUR_ASYMMETRIC == (int)ASYMMETRIC && QV_SCHUR_SYMMETRIC == (int)SYMMETRIC,
               "public and private forms are the same numbers");

static bool is_valid(qv_context *context, const qv_action *action)
{
    double sum = action->mass + action->csw + action->twisted_mass + action->cf;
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
    struct action action = {.mass = given->mass,
                            .twist = given->twisted_mass,
                            .open_time = given->open_time,
                            .edge_shift = given->cf - 1};
    for (int mu = 0; mu < 4; mu++) {
        action.hopping[mu] = time < 0 || mu == time ? 1 : given->nu / given->xi0;
        action.boundary[mu] = given->boundary[mu];
        action.phase[mu] = M_PI * given->phases[mu] / lattice[mu];
        for (int nu = mu + 1; nu < 4; nu++)
            action.clover[mu][nu] = time < 0                   ? given->csw
                                    : mu == time || nu == time ? given->csw_time
                                                               : given->csw / given->xi0;
    }
    /* A clover leaf has two links of each of its directions. */
    action.hopping_in_links = given->scaled_links;
    for (int n = 0; n < 16 && given->scaled_links; n++)
        action.clover[n / 4][n % 4] /= pow(action.hopping[n / 4] * action.hopping[n % 4], 2);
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
    struct given_site_term site_term = {0};
    if (require(context, op, "the place for the operator is NULL") &&
        require(context, gauge->usable, "the links are unusable after a failed read") &&
        take_struct(context, &own, sizeof own, action, "qv_action") && is_valid(context, &own))
        self = allocate_handle(&context->status, sizeof *self);
    site_term.array = own.site_term;
    if (self && own.site_term)
        take_arrays(context, &site_term.layout, own.site_term_layout,
                    &(struct array_kind){"site term", 4 * CLOVER_BLOCK, false}, &own.site_term, 1);
    const struct action a =
        self ? coefficients_of(&own, context->domain.geometry.global) : (struct action){0};
    if (!AGREED_ON(context, "the gauge field", gauge->number) &&
        !AGREED_ON(context, "the action", a.mass, a.twist, XYZT(a.hopping), XYZT(a.boundary), XYZT(a.phase),
                   XYZT(a.clover[0]), XYZT(a.clover[1]), XYZT(a.clover[2]), own.time_direction,
                   a.hopping_in_links, a.open_time, a.edge_shift, !own.site_term) &&
        self) {
        self->context = context;
        self->number = next_number(context);
        self->time_direction = own.time_direction < 0 ? 3 : own.time_direction;
        dirac_create(&self->dirac, &context->domain, &context->layout, &gauge->links, &a,
                     own.site_term ? &site_term : NULL);
    }
    if (context->status.code)
        qv_operator_destroy(self);
    else if (op)
        *op = self;
    return end_call(context);
}

void qv_operator_destroy(qv_operator *op)
{
    if (op && op->context) {
        dirac_destroy(&op->dirac);
        end_call(op->context);
    }
    free(op);
}

static void apply(const qv_operator *op, enum form form, bool adjoint, qv_field *out, const qv_field *in)
{
    struct pool scratch = {.device = op->dirac.pool.device};
    const struct columns all = first_columns(width_of(in));
    const int first = form == WHOLE ? EVEN : ODD;
    struct schur schur;
    schur_create(&schur, &scratch, &op->dirac, ODD, form, all.count);
    if (!agreed(op->context))
        schur_apply(&schur, &(struct product){out->parity + first, in->parity + first, .adjoint = adjoint},
                    &all);
    if (form != WHOLE)
        field_zero(&out->parity[EVEN], &all);
    device_wait(scratch.device, COMPUTE_STREAM);
    schur_destroy(&schur);
    pool_release(&scratch);
    agreed(op->context);
}

qv_status qv_operator_apply(const qv_operator *op, qv_form form, int adjoint, qv_field *out,
                            const qv_field *in)
{
    qv_context *context = op ? op->context : context_of_fields(out, in);
    if (!begin_call(context))
        return QV_BAD_INPUT;
    const bool valid = require(context, op, "the operator is NULL") &&
                       require(context, (unsigned)form <= QV_SCHUR_SYMMETRIC, "the form is unknown") &&
                       require_field_pair(context, out, in) &&
                       require(context, width_of(out) == width_of(in), "the two fields differ in width");
    if (!AGREED_ON(context, "the operator", op ? op->number : 0) &&
        !AGREED_ON(context, "the form, the adjoint or the fields' width", form, !adjoint, width_of(in)) &&
        valid)
        apply(op, (enum form)form, adjoint, out, in);
    return end_call(context);
}
