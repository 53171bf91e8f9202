#include "api/arrays.h"
#include "api/handles.h"
#include "dslash/mobius/action.h"
#include "lib/fields/algebra.h"
#include "lib/fields/transfer.h"

#include <stdlib.h>

qv_status qv_field_create_of(qv_context *context, int spins, int slices, int columns, qv_field **field)
{
    if (field)
        *field = NULL;
    if (!begin_call(context))
        return QV_BAD_INPUT;
    struct space space =
        spins == 1 ? colour_vector_space(&context->core.layout) : spinor_space(&context->core.layout);
    const bool has_walls = spins == 4 && slices >= LEAST_SLICES && slices <= MAX_SLICES && slices % 2 == 0;
    space.site_records = has_walls ? slices : 1;
    qv_field *self = NULL;
    if (require(context, field, "the place for the field is NULL") &&
        require(context, spins == 1 || spins == 4, "a field has 1 spin or 4") &&
        require(context, slices == 1 || has_walls,
                "a fifth dimension is for spinors, and is even and from 4 to 64") &&
        require(context, columns >= 1 && columns <= MAX_COLUMNS,
                "a field must have from 1 to QV_MAX_COLUMNS columns"))
        self = allocate_handle(&context->core.status, sizeof *self);
    if (self) {
        *self = (qv_field){.context = context, .pool = {.device = &context->core.domain.device}};
        self->field = field_of_zeros(&self->pool, space, DOUBLE, columns);
    }
    if (AGREED_ON(context, "the field's width, or its kind of quarks", columns, site_numbers(&space)))
        qv_field_destroy(self);
    else if (field)
        *field = self;
    return end_call(context);
}

qv_status qv_field_create(qv_context *context, int columns, qv_field **field)
{
    return qv_field_create_of(context, 4, 1, columns, field);
}

qv_status qv_field_create_for(const qv_operator *op, int columns, qv_field **field)
{
    if (!op)
        return qv_field_create(NULL, columns, field);
    const struct space *space = &op->fermion->space;
    return qv_field_create_of(op->context, space->record / 3, space->site_records, columns, field);
}

void qv_field_destroy(qv_field *field)
{
    if (!field)
        return;
    pool_release(&field->pool);
    end_call(field->context);
    free(field);
}

static bool take_columns(const qv_field *field, struct plain_layout *plain, const qv_layout *layout,
                         const void *const *columns)
{
    const struct array_kind kind = {
        .name = "columns", .numbers = 2 * site_numbers(&field->field.space), .may_have_one_parity = true};
    return take_arrays(field->context, plain, layout, &kind, columns, width_of(field));
}

/* The ranks' arrays may differ in all but the sites that they hold. `plain` is NULL after a failure. */
static qv_status agreed_on_sites(const qv_field *field, const struct plain_layout *plain)
{
    return AGREED_ON(field->context, "the field's width, its kind of quarks, or the parity of its sites",
                     width_of(field), site_numbers(&field->field.space), plain && plain->order == EVEN_ONLY,
                     plain && plain->order == ODD_ONLY);
}

qv_status qv_field_import(qv_field *field, const void *const *columns, const qv_layout *layout)
{
    if (!field || !begin_call(field->context))
        return QV_BAD_INPUT;
    qv_context *context = field->context;
    struct plain_layout plain;
    const bool has_work = take_columns(field, &plain, layout, columns);
    if (!agreed_on_sites(field, has_work ? &plain : NULL) && has_work) {
        tenants_await_turn(&context->core.domain.tenants);
        field_import(&field->field, columns, width_of(field), &plain);
        tenants_pass_turn(&context->core.domain.tenants);
        agreed(context);
    }
    return end_call(context);
}

qv_status qv_field_export(const qv_field *field, void *const *columns, const qv_layout *layout)
{
    if (!field || !begin_call(field->context))
        return QV_BAD_INPUT;
    struct plain_layout plain;
    const bool has_work = take_columns(field, &plain, layout, (const void *const *)columns);
    if (has_work)
        field_export(columns, &field->field, width_of(field), &plain);
    agreed_on_sites(field, has_work ? &plain : NULL);
    return end_call(field->context);
}
