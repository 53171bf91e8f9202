#include "api/handles.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

_Static_assert(QV_MACHINE_FAILED == (int)MACHINE_FAILED && QV_BAD_INPUT == (int)BAD_INPUT &&
                   QV_NOT_CONVERGED == (int)NOT_CONVERGED && QV_CANCELLED == (int)CANCELLED &&
                   QV_LOG_WARNING == (int)LOG_WARNING && QV_LOG_INFO == (int)LOG_INFO &&
                   QV_MAX_COLUMNS == (int)MAX_COLUMNS,
               "public and private constants are the same numbers");

bool begin_call(qv_context *context)
{
    if (!context || !context->usable)
        return false;
    status_clear(&context->core.status);
    return true;
}

qv_status agreed(qv_context *context)
{
    return (qv_status)comm_agree(&context->core.domain.comm);
}

qv_status agreed_on(qv_context *context, const char *what, const double *values, int count)
{
    return (qv_status)comm_agree_on(&context->core.domain.comm, what, values, count);
}

qv_status agreed_on_text(qv_context *context, const char *what, const char *text)
{
    struct comm *comm = &context->core.domain.comm;
    char *first = comm->rank == 0 ? (char *)text : NULL;
    size_t size = first ? strlen(first) : 0;
    if (!comm_share_text(comm, &first, &size) && first && text && strcmp(first, text) != 0)
        status_fail(&context->core.status, BAD_INPUT, "the ranks differ in %s: \"%s\" and \"%s\"", what,
                    first, text);
    if (comm->rank != 0)
        free(first);
    return agreed(context);
}

qv_status end_call(qv_context *context)
{
    device_leave(&context->core.domain.device);
    return (qv_status)context->core.status.code;
}

/* A caller's struct begins with its size. 0 for NULL. */
static size_t size_of_given(const void *given)
{
    return given ? *(const size_t *)given : 0;
}

bool take_struct(qv_context *context, void *own, size_t own_size, const void *given, const char *name)
{
    const size_t size = size_of_given(given);
    if (size <= sizeof(size_t) || size > own_size) {
        status_fail(&context->core.status, BAD_INPUT,
                    "the %s is NULL, or was not set up by the _INIT macro of Quiver %s or older", name,
                    qv_version());
        return false;
    }
    memcpy(own, given, size);
    return true;
}

void give_struct(void *given, const void *own, size_t own_size)
{
    const size_t size = size_of_given(given);
    const size_t shared = size < own_size ? size : own_size, first = sizeof(size_t); /* `size` itself stays */
    if (shared > first)
        memcpy((char *)given + first, (const char *)own + first, shared - first);
}

bool require_field_pair(qv_context *context, const qv_field *out, const qv_field *in)
{
    return require(context, out && in, "a field is NULL") &&
           require(context, out->context == context && in->context == context,
                   "a field belongs to another context") &&
           require(context, out != in, "the output field is also the input");
}

static const char *contents_of(const struct space *space, char text[static 32])
{
    if (space->site_records == 1)
        return space->record == COLOUR_VECTOR ? "colour vectors" : "spinors";
    snprintf(text, 32, "spinors with Ls = %d", space->site_records);
    return text;
}

bool require_field_for(qv_context *context, const struct fermion *fermion, const qv_field *field)
{
    const struct space *wanted = &fermion->space, *held = &field->field.space;
    if (site_numbers(held) == site_numbers(wanted))
        return true;
    status_fail(&context->core.status, BAD_INPUT,
                "the operator acts on %s, and a field holds %s: make it with qv_field_create_for",
                contents_of(wanted, (char[32]){0}), contents_of(held, (char[32]){0}));
    return false;
}

qv_status end_queued_call(qv_context *context)
{
    if (!context->core.status.code)
        device_wait(&context->core.domain.device, COMPUTE_STREAM);
    agreed(context);
    return end_call(context);
}

bool require_writable(qv_context *context, const char *path, qv_if_exists if_exists)
{
    struct comm *comm = &context->core.domain.comm;
    bool exists = comm->rank == 0 && access(path, F_OK) == 0;
    require(context, (unsigned)if_exists <= QV_ADD, "the choice for a file that exists is unknown");
    require(context, !exists || if_exists != QV_REFUSE,
            "the file exists, and is replaced only if that is asked for");
    require(context, !exists || access(path, W_OK) == 0, "the file is write-protected");
    comm_broadcast(comm, &exists, sizeof exists);
    return exists;
}

/* Each rank opens the file for itself, and a relative path depends on its working folder. */
qv_status agreed_on_path(qv_context *context, const char *path)
{
    char resolved[PATH_MAX];
    const bool is_relative = require(context, path, "the path is NULL") && path && *path != '/';
    return agreed_on_text(context, "the path", is_relative && realpath(path, resolved) ? resolved : path);
}
