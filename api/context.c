#include "api/handles.h"
#include "api/results.h"
#include "comms/start.h"
#include "io/field_inspection.h"

#include <stdlib.h>
#include <string.h>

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

/* Collective. The context has no ranks of its own yet, so it borrows some. */
static void take_lattice_of_file(qv_context *context, MPI_Comm mpi, qv_context_options *options)
{
    struct comm *comm = &context->core.domain.comm;
    struct field_header header = {0};
    comm_open(comm, mpi, &context->core.status);
    const bool has_file = !AGREED_ON(context, "whether a file gives the lattice", !options->lattice_file) &&
                          options->lattice_file;
    if (has_file && !agreed_on_path(context, options->lattice_file) &&
        !field_file_inspect(&header, &(struct field_file){.path = options->lattice_file}, options->lattice,
                            comm))
        memcpy(options->lattice, header.lattice, sizeof options->lattice);
    field_header_release(&header);
    comm_close(comm);
    *comm = (struct comm){0};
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
    take_lattice_of_file(self, comm, &own);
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
    free(context->record);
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

qv_status qv_context_synchronise(qv_context *context)
{
    if (!begin_call(context))
        return QV_BAD_INPUT;
    device_wait_for_all(&context->core.domain.device);
    agreed(context);
    return end_call(context);
}
