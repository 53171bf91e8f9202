/* Device memory that a caller lends to other libraries. */
#include "api/handles.h"

#include <stdlib.h>

struct qv_buffer {
    qv_context *context;
    struct pool pool;
    void *start;
};

qv_status qv_buffer_create(qv_context *context, size_t bytes, qv_buffer **buffer)
{
    if (buffer)
        *buffer = NULL;
    if (!begin_call(context))
        return QV_BAD_INPUT;
    qv_buffer *self = NULL;
    if (require(context, buffer, "the place for the buffer is NULL") &&
        require(context, bytes <= SIZE_MAX / 2, "a buffer cannot have so many bytes"))
        self = allocate_handle(&context->core.status, sizeof *self);
    if (self) {
        *self = (qv_buffer){.context = context, .pool.device = &context->core.domain.device};
        self->start = pool_take(&self->pool, DEVICE_MEMORY, bytes);
    }
    if (agreed(context))
        qv_buffer_destroy(self);
    else if (buffer)
        *buffer = self;
    return end_call(context);
}

void qv_buffer_destroy(qv_buffer *buffer)
{
    if (!buffer)
        return;
    pool_release(&buffer->pool);
    end_call(buffer->context);
    free(buffer);
}

void *qv_buffer_start(const qv_buffer *buffer)
{
    return buffer ? buffer->start : NULL;
}
