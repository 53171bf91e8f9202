#include "api/operator.h"

#include "api/arrays.h"
#include "api/forms.h"
#include "dslash/normal.h"
#include "dslash/wilson/wilson.h"

#include <stdlib.h>

qv_operator *operator_begin(qv_context *context)
{
    qv_operator *self = allocate_handle(&context->core.status, sizeof *self);
    if (self)
        *self = (qv_operator){
            .context = context, .pool = {.device = &context->core.domain.device}, .time_direction = 3};
    return self;
}

qv_status operator_finish(qv_context *context, qv_operator *self, qv_operator **op)
{
    if (context->core.status.code || !self || !op) {
        qv_operator_destroy(self);
        return end_call(context);
    }
    self->number = next_number(context);
    *op = self;
    return end_call(context);
}

static qv_status agreed_on_action(qv_context *context, const struct action *a, const qv_action *given)
{
    return AGREED_ON(context, "the action", a->mass, a->twist, XYZT(a->hopping), XYZT(a->boundary),
                     XYZT(a->phase), XYZT(a->clover[0]), XYZT(a->clover[1]), XYZT(a->clover[2]),
                     given->time_direction, a->hopping_in_links, a->is_exponential, a->open_time,
                     a->edge_shift, !given->site_term);
}

qv_status qv_operator_create(const qv_gauge *gauge, const qv_action *action, qv_operator **op)
{
    if (op)
        *op = NULL;
    if (!gauge || !begin_call(gauge->context))
        return QV_BAD_INPUT;
    qv_context *context = gauge->context;
    qv_action own = QV_ACTION_INIT;
    require(context, op, "the place for the operator is NULL");
    require(context, gauge->usable, "the links are unusable after a failed call");
    take_struct(context, &own, sizeof own, action, "qv_action");
    const struct action coefficients = action_of(&own, &context->core.domain);

    /* A record is two blocks of complex numbers. */
    static const struct array_kind blocks = {.name = "site term", .numbers = 4 * CLOVER_BLOCK};
    struct given_site_term site_term = {.array = own.site_term};
    if (own.site_term && !context->core.status.code)
        take_arrays(context, &site_term.layout, own.site_term_layout, &blocks, &own.site_term, 1);

    qv_operator *self = operator_begin(context);
    if (!AGREED_ON(context, "the gauge field", gauge->number) &&
        !agreed_on_action(context, &coefficients, &own) && self) {
        self->time_direction = time_direction_of(&own);
        self->fermion = wilson_create(&self->pool, &context->core.domain, &context->core.layout,
                                      &gauge->links, &coefficients, own.site_term ? &site_term : NULL);
    }
    return operator_finish(context, self, op);
}

void qv_operator_destroy(qv_operator *op)
{
    if (op && op->context) {
        pool_release(&op->pool);
        end_call(op->context);
    }
    free(op);
}

/* NULL after any failure, which is this rank's alone. */
static struct linear *map_of(struct pool *pool, const struct fermion *fermion,
                             const struct form_choice *choice, int columns)
{
    if (choice->is_square) {
        struct normal *square = fermion->ops->square(fermion, pool, choice->parity, columns);
        return square ? &square->linear : NULL;
    }
    struct schur *schur = schur_of(pool, fermion, choice->form, choice->parity, columns);
    return schur ? &schur->linear : NULL;
}

static void apply(const qv_operator *op, const struct form_choice *choice, bool adjoint, qv_field *out,
                  const qv_field *in)
{
    struct pool scratch = {.device = op->pool.device};
    const struct columns all = first_columns(width_of(in));
    struct linear *map = map_of(&scratch, op->fermion, choice, all.count);
    if (!agreed(op->context))
        linear_apply(map, &(struct product){.out = &out->field, .in = &in->field, .adjoint = adjoint}, &all);
    if (choice->form != WHOLE) {
        struct field others = field_on(&out->field, !choice->parity);
        field_zero(&others, &all);
    }
    device_wait(scratch.device, COMPUTE_STREAM);
    pool_release(&scratch);
    agreed(op->context);
}

qv_status qv_operator_apply(const qv_operator *op, qv_form form, int adjoint, qv_field *out,
                            const qv_field *in)
{
    qv_context *context = op ? op->context : context_of_fields(out, in);
    if (!begin_call(context))
        return QV_BAD_INPUT;
    struct form_choice choice;
    const bool valid = require(context, op, "the operator is NULL") && op && take_form(&choice, op, form) &&
                       require_field_pair(context, out, in) && require_field_for(context, op->fermion, out) &&
                       require_field_for(context, op->fermion, in) &&
                       require(context, width_of(out) == width_of(in), "the two fields differ in width");
    if (!AGREED_ON(context, "the operator", op ? op->number : 0) &&
        !AGREED_ON(context, "the form, the adjoint or the fields' width", form, !adjoint, width_of(in)) &&
        valid)
        apply(op, &choice, adjoint, out, in);
    return end_call(context);
}
