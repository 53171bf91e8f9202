#include "api/physics/checks.h"

#include <string.h>
#include <zlib.h>

bool require_field(qv_context *context, const qv_field *field)
{
    return require(context, field, "a field is NULL") &&
           require(context, field->context == context, "a field belongs to another context");
}

bool require_four_dimensions(qv_context *context, const qv_field *field)
{
    return require_field(context, field) &&
           require(context, field->field.space.site_records == 1,
                   "a field has a fifth dimension, which this call cannot take");
}

bool require_spinors(qv_context *context, const qv_field *field)
{
    return require_four_dimensions(context, field) &&
           require(context, field->field.space.record == SPINOR,
                   "a field holds colour vectors, and this call needs spinors");
}

bool require_propagator(qv_context *context, const qv_field *field)
{
    return require_four_dimensions(context, field) &&
           require(context, width_of(field) == field->field.space.record,
                   "a propagator is needed, which has twelve spinors or three colour vectors");
}

bool require_same_kind(qv_context *context, const qv_field *a, const qv_field *b)
{
    return require_field(context, a) && require_field(context, b) &&
           require(context, site_numbers(&a->field.space) == site_numbers(&b->field.space),
                   "two fields hold different kinds of quarks");
}

bool require_alike(qv_context *context, const qv_field *a, const qv_field *b)
{
    return require_same_kind(context, a, b) &&
           require(context, width_of(a) == width_of(b), "the two fields differ in width");
}

bool require_links(qv_context *context, const qv_gauge *gauge)
{
    return require(context, gauge, "the links are NULL") &&
           require(context, gauge->context == context, "the links belong to another context") &&
           require(context, gauge->usable, "the links are unusable after a failed call");
}

bool require_on_lattice(qv_context *context, const int x[4], const char *name)
{
    const int *lattice = context->core.domain.geometry.global;
    bool is_inside = true;
    for (int mu = 0; mu < 4; mu++)
        is_inside &= x[mu] >= 0 && x[mu] < lattice[mu];
    if (!is_inside)
        status_fail(&context->core.status, BAD_INPUT,
                    "the %s at %d %d %d %d is off the lattice %d %d %d %d, whose coordinates start at 0",
                    name, XYZT(x), XYZT(lattice));
    return is_inside;
}

bool require_place(qv_context *context, const void *place)
{
    return require(context, place || context->core.domain.device.dry, "the place for the results is NULL");
}

double field_signature(const qv_field *field)
{
    return field ? site_numbers(&field->field.space) * (MAX_COLUMNS + 1) + width_of(field) : 0;
}

double links_signature(const qv_gauge *gauge)
{
    return gauge ? gauge->number : 0;
}

bool take_projection(qv_context *context, struct projection *projection, const qv_projection *given)
{
    qv_projection own = QV_PROJECTION_INIT;
    if (given)
        take_struct(context, &own, sizeof own, given, "qv_projection");
    *projection =
        (struct projection){.momenta = {.count = own.count},
                            .frame = {.direction = 3, .slice = own.origin[3], .origin = {XYZT(own.origin)}}};
    int *listed = projection->momenta.listed;
    require_on_lattice(context, own.origin, "origin");
    const bool has_count =
        require(context, own.count >= 1 && own.count <= QV_MAX_MOMENTA && (own.momenta || own.count == 1),
                "a projection needs from 1 to QV_MAX_MOMENTA momenta");
    for (int n = 0; has_count && own.momenta && n < 3 * own.count; n++) {
        listed[n] = own.momenta[n];
        require(context, listed[n] >= -MAX_EXTENT && listed[n] <= MAX_EXTENT,
                "a momentum is beyond any lattice");
    }
    for (int n = 0; has_count && n < own.count; n++)
        for (int earlier = 0; earlier < n; earlier++)
            require(context, memcmp(&listed[3 * n], &listed[3 * earlier], sizeof(int[3])) != 0,
                    "a momentum is listed twice");
    const double checksum = (double)crc32_z(0, (const Bytef *)listed, sizeof projection->momenta.listed);
    return !AGREED_ON(context, "the momenta or their origin", own.count, checksum, XYZT(own.origin));
}
