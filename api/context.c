#include "api/handles.h"
#include "api/results.h"
#include "comms/start.h"

#include <stdlib.h>

const char *qv_version(void)
{
    return PACKAGE_VERSION;
}

static bool mpi_is_running(void)
{
    int started, ended;
    MPI_Initialized(&started);
    MPI_Finalized(&ended);
    return started && !ended;
}

qv_status qv_context_create(MPI_Comm comm, const qv_context_options *options, qv_context **context)
{
    /* A rank that lacks memory for the handle still takes part, so that all fail together. */
    qv_context stand_in = {0}, *self = context ? calloc(1, sizeof *self) : NULL;
    if (context)
        *context = self;
    if (!self) {
        self = &stand_in;
        if (require(self, context, "the place for the context is NULL"))
            status_fail(&self->core.status, MACHINE_FAILED, "out of host memory for a context");
    }
    if (!require(self, mpi_is_running() && comm != MPI_COMM_NULL,
                 "MPI is not initialised, or the communicator is null"))
        return (qv_status)self->core.status.code;

    qv_context_options own = QV_CONTEXT_OPTIONS_INIT;
    take_struct(self, &own, sizeof own, options, "qv_context_options");
    self->core.status.log = own.log;
    self->core.status.log_user = own.log_user;
    const struct context_options chosen = context_options_of(&own, &self->core.status);
    self->usable = !context_open(&self->core, comm, &chosen);
    if (self == &stand_in)
        context_close(&self->core);
    return end_call(self);
}

qv_status qv_context_create_fortran(const MPI_Fint *comm, const qv_context_options *options,
                                    qv_context **context)
{
    int started;
    MPI_Initialized(&started);
    if (!started && !comm)
        start_mpi(NULL, NULL, MPI_THREAD_MULTIPLE); /* so that each context can have a thread of its own */
    MPI_Comm converted = comm && mpi_is_running() ? MPI_Comm_f2c(*comm) : MPI_COMM_WORLD;
    return qv_context_create(converted, options, context);
}

void qv_context_destroy(qv_context *context)
{
    if (!context)
        return;
    context_close(&context->core);
    free(context);
}

const char *qv_message(const qv_context *context)
{
    return context ? context->core.status.message : "out of host memory for a context, or none was made";
}

qv_status qv_context_agree(qv_context *context, const char *step, const char *fault)
{
    if (!begin_call(context))
        return QV_BAD_INPUT;
    require(context, !fault, fault);
    require(context, step, "the step is NULL");
    return agreed_on_text(context, "what they do", step);
}

void qv_context_describe(const qv_context *context, qv_context_info *info)
{
    if (!context || !context->usable)
        return;
    const qv_context_info own = info_of_context(&context->core);
    give_struct(info, &own, sizeof own);
}
