/* The checks that the calls of algebra and physics share. Each returns whether it holds, and none is
 * collective unless it says so. */
#ifndef API_PHYSICS_CHECKS_H
#define API_PHYSICS_CHECKS_H

#include "api/handles.h"
#include "physics/contractions/momenta.h"

/* A field of this context, of any kind. */
bool require_field(qv_context *context, const qv_field *field);

/* One without a fifth dimension; one of those with spinors; and a square one. */
bool require_four_dimensions(qv_context *context, const qv_field *field);
bool require_spinors(qv_context *context, const qv_field *field);
bool require_propagator(qv_context *context, const qv_field *field);

/* Two of one kind; and two of one width too. They may be the same. */
bool require_same_kind(qv_context *context, const qv_field *a, const qv_field *b);
bool require_alike(qv_context *context, const qv_field *a, const qv_field *b);

/* Usable links of this context. */
bool require_links(qv_context *context, const qv_gauge *gauge);

bool require_on_lattice(qv_context *context, const int x[4], const char *name);

/* A place for results, which a dry run needs not. */
bool require_place(qv_context *context, const void *place);

/* What ranks compare of a handle, which may be NULL. */
double field_signature(const qv_field *field);
double links_signature(const qv_gauge *gauge);

struct projection {
    struct momentum_set momenta;
    struct frame frame;
};

/* Collective. False on all ranks after any failure so far. */
bool take_projection(qv_context *context, struct projection *projection, const qv_projection *given);

#endif
