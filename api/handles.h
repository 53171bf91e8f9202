/* What is behind the handles of quiver.h, and what their functions share.
 *
 * A collective function calls begin_call, checks its arguments with require, lets the ranks agree, works if
 * they found no failure, and returns end_call. A rank whose own checks fail still goes on to the agreement,
 * as the others would wait for it there. So a pointer may be NULL until then. */
#ifndef API_HANDLES_H
#define API_HANDLES_H

#include "api/choices.h"
#include "lib/fields/gauge.h"
#include "lib/fields/plain.h"
#include "physics/gauge/fingerprint.h"

struct qv_context {
    struct context core;
    bool usable;
    /* So far. The ranks make their handles together, so a handle has one `number` on all of them. */
    int64_t numbered_handles;
    char *record; /* of the latest file read: from malloc, or NULL */
};

struct qv_gauge {
    qv_context *context;
    struct pool pool;
    struct gauge links;
    struct fingerprint fingerprint;
    bool usable;
    double number;
};

struct qv_field {
    qv_context *context;
    struct pool pool;
    struct field field;
};

struct qv_operator {
    qv_context *context;
    struct pool pool;
    const struct fermion *fermion;
    int time_direction; /* 0 to 3 */
    double number;
};

struct qv_multigrid {
    qv_context *context;
    struct null_space space;
    double number;
};

struct qv_eigenspace {
    qv_context *context;
    struct eigenspace space;
    double number;
};

/* Forgets the last call's failure. False if the context is NULL or was never made. */
bool begin_call(qv_context *context);

/* Collective: the status of the call so far, on all ranks. */
qv_status agreed(qv_context *context);

/* The same, after a check that every rank has these values. */
qv_status agreed_on(qv_context *context, const char *what, const double *values, int count);
#define AGREED_ON(context, what, ...) \
    agreed_on(context, what, (const double[]){__VA_ARGS__}, COUNT_OF(((const double[]){__VA_ARGS__})))

#define SCHWARZ_VALUES(schwarz) XYZT((schwarz).block), (schwarz).cycles, (schwarz).steps

/* The same for a text, which may be NULL after a failure. The message quotes two that differ. */
qv_status agreed_on_text(qv_context *context, const char *what, const char *text);

/* For a handle that all ranks have made. It is a double, as are all values that they compare. */
static inline double next_number(qv_context *context)
{
    return (double)++context->numbered_handles;
}

/* Gives the thread its CUDA context back, and returns the status. Every call that may have used the GPU ends
 * with this. */
qv_status end_call(qv_context *context);

/* The same, once the queued work is done and the ranks have agreed. */
qv_status end_queued_call(qv_context *context);

/* Whether the call so far has results: it has not failed, and is no dry run. */
static inline bool has_results(const qv_context *context)
{
    return !device_skips_work(&context->core.domain.device);
}

/* Fails with BAD_INPUT unless the condition holds, which it returns. */
static inline bool require(qv_context *context, bool condition, const char *message)
{
    if (!condition)
        status_fail(&context->core.status, BAD_INPUT, "%s", message);
    return condition;
}

/* Copies a caller's struct, of this version or an older one, over the defaults in `own`. So that this works,
 * a new member must begin at or beyond the struct's old sizeof. */
bool take_struct(qv_context *context, void *own, size_t own_size, const void *given, const char *name);

/* The reverse: fills as much of the caller's struct as it has. */
void give_struct(void *given, const void *own, size_t own_size);

/* Collective. Requires one path on all ranks. */
qv_status agreed_on_path(qv_context *context, const char *path);

/* Collective. Requires that an output may be written; the caller agrees on that. Returns whether it exists.
 */
bool require_writable(qv_context *context, const char *path, qv_if_exists if_exists);

/* Requires two different fields of this context. */
bool require_field_pair(qv_context *context, const qv_field *out, const qv_field *in);

/* Requires a field with the records that the operator acts on. */
bool require_field_for(qv_context *context, const struct fermion *fermion, const qv_field *field);

static inline bool is_staggered(const qv_operator *op)
{
    return op->fermion->space.record == COLOUR_VECTOR;
}

static inline bool is_mobius(const qv_operator *op)
{
    return op->fermion->space.site_records > 1;
}

static inline int width_of(const qv_field *field)
{
    return field ? field_columns(&field->field) : 0;
}

/* Lets a rank whose first handle is NULL take part in a call. */
static inline qv_context *context_of_fields(const qv_field *first, const qv_field *second)
{
    if (first)
        return first->context;
    return second ? second->context : NULL;
}

#endif
