#include "api/forms.h"
#include "io/hdf5/eigenspace_file.h"

#include <stdlib.h>

/* A failure is this rank's alone. */
static struct eigenspace_plan plan_of(const qv_operator *op, const qv_eigenspace_options *options)
{
    qv_context *context = op->context;
    qv_eigenspace_options own = QV_EIGENSPACE_OPTIONS_INIT;
    take_struct(context, &own, sizeof own, options, "qv_eigenspace_options");
    require(context,
            own.precision == QV_PRECISION_AUTO || own.precision == QV_DOUBLE || own.precision == QV_SINGLE,
            "an eigenspace is kept in double or single precision");

    qv_solver_options served = QV_SOLVER_OPTIONS_INIT;
    served.form = own.form;
    served.equations = own.equations;
    const struct solver_options solver = solver_options_for(op, &served);
    struct eigenspace_plan plan = eigenspace_plan_for(&solver, op->fermion);
    plan.search = (struct search_plan){
        .wanted = own.vectors, .tolerance = own.tolerance, .block = own.block, .length = own.basis};
    plan.precision = own.precision == QV_SINGLE ? SINGLE : DOUBLE;
    return plan;
}

/* Collective. Reads the file, if there is a path. */
static qv_status create(const qv_operator *op, const struct eigenspace_plan *plan, const char *path,
                        qv_eigenspace **eigenspace)
{
    qv_context *context = op->context;
    const struct search_plan *search = &plan->search;
    require(context, eigenspace, "the place for the eigenspace is NULL");
    qv_eigenspace *self = allocate_handle(&context->core.status, sizeof *self);
    if (self)
        self->context = context;
    if (!AGREED_ON(context, "the operator, or the eigenspace's options", op->number, search->wanted,
                   search->tolerance, search->block, search->length, plan->precision, plan->form,
                   plan->parity) &&
        self) {
        self->number = next_number(context);
        if (!eigenspace_create(&self->space, op->fermion, plan) && path)
            eigenspace_file_read(&self->space, op->fermion, path);
    }
    if (context->core.status.code)
        qv_eigenspace_destroy(self);
    else if (eigenspace)
        *eigenspace = self;
    return end_call(context);
}

qv_status qv_eigenspace_create(const qv_operator *op, const qv_eigenspace_options *options,
                               qv_eigenspace **eigenspace)
{
    if (eigenspace)
        *eigenspace = NULL;
    if (!op || !begin_call(op->context))
        return QV_BAD_INPUT;
    const struct eigenspace_plan plan = plan_of(op, options);
    return create(op, &plan, NULL, eigenspace);
}

qv_status qv_eigenspace_read(const qv_operator *op, const char *path, const qv_eigenspace_options *options,
                             qv_eigenspace **eigenspace)
{
    if (eigenspace)
        *eigenspace = NULL;
    if (!op || !begin_call(op->context))
        return QV_BAD_INPUT;
    qv_context *context = op->context;
    struct eigenspace_header header = {0};
    require(context, path, "the path is NULL");
    if (agreed_on_text(context, "the path", path) || AGREED_ON(context, "the eigenspace's options", !options))
        return end_call(context);
    if (options)
        header.plan = plan_of(op, options);
    else
        eigenspace_file_header(&header, path, &context->core.domain.comm);
    return create(op, &header.plan, path, eigenspace);
}

void qv_eigenspace_destroy(qv_eigenspace *eigenspace)
{
    if (!eigenspace)
        return;
    eigenspace_release(&eigenspace->space);
    end_call(eigenspace->context);
    free(eigenspace);
}

struct monitor {
    int (*call)(void *user, int converged);
    void *user;
    const struct eigenspace *space;
};

static int ask_monitor(void *self)
{
    const struct monitor *monitor = self;
    return monitor->call && monitor->call(monitor->user, eigenspace_converged(monitor->space));
}

qv_status qv_eigenspace_find(qv_eigenspace *eigenspace, const qv_operator *op,
                             int (*monitor)(void *user, int converged), void *monitor_user)
{
    qv_context *context_of_op = op ? op->context : NULL;
    qv_context *context = eigenspace ? eigenspace->context : context_of_op;
    if (!begin_call(context))
        return QV_BAD_INPUT;
    require(context, eigenspace && context_of_op == context,
            "the eigenspace or the operator is NULL, or they belong to two contexts");
    const qv_status status = AGREED_ON(context, "the eigenspace or the operator",
                                       eigenspace ? eigenspace->number : 0, op ? op->number : 0);
    if (status == QV_OK && eigenspace && op && !eigenspace_check_operator(&eigenspace->space, op->fermion)) {
        struct monitor own = {.call = monitor, .user = monitor_user, .space = &eigenspace->space};
        eigenspace_find(&eigenspace->space, op->fermion, (struct search_watch){ask_monitor, .user = &own});
    }
    return end_call(context);
}

qv_status qv_eigenspace_write(const qv_eigenspace *eigenspace, const char *path, qv_if_exists if_exists)
{
    if (!eigenspace || !begin_call(eigenspace->context))
        return QV_BAD_INPUT;
    qv_context *context = eigenspace->context;
    require(context, path, "the path is NULL");
    require(context, if_exists != QV_ADD, "an eigenspace needs a file of its own");
    if (AGREED_ON(context, "the eigenspace and its file", eigenspace->number, if_exists) ||
        agreed_on_text(context, "the path", path))
        return end_call(context);
    require_writable(context, path, if_exists);
    if (agreed(context))
        status_locate(&context->core.status, "%s", path);
    else
        eigenspace_file_write(&eigenspace->space, &(struct field_file){.path = path});
    return end_call(context);
}

void qv_eigenspace_describe(const qv_eigenspace *eigenspace, qv_eigenspace_info *info)
{
    qv_eigenspace_info own = QV_EIGENSPACE_INFO_INIT;
    if (eigenspace) {
        const struct eigenspace *space = &eigenspace->space;
        own.vectors = space->plan.search.wanted;
        own.converged = eigenspace_converged(space);
        own.tolerance = space->plan.search.tolerance;
        own.precision = space->plan.precision == SINGLE ? QV_SINGLE : QV_DOUBLE;
        own.products = space->products;
        own.values = space->is_complete ? space->values : NULL;
        own.residuals = space->is_complete ? space->residuals : NULL;
    }
    give_struct(info, &own, sizeof own);
}

static void copy_vectors(const struct eigenspace *space, int first, struct field *out)
{
    struct pool scratch = {.device = &space->domain->device};
    const struct columns all = first_columns(field_columns(out));
    struct field spare = field_like(&scratch, &space->vectors.head, all.count);
    field_zero(out, &all);
    widen_vectors(out, &space->vectors, first, &spare, &all);
    device_wait(scratch.device, COMPUTE_STREAM);
    pool_release(&scratch);
}

qv_status qv_eigenspace_vectors(const qv_eigenspace *eigenspace, int first, qv_field *field)
{
    qv_context *context = eigenspace ? eigenspace->context : context_of_fields(field, NULL);
    if (!begin_call(context))
        return QV_BAD_INPUT;
    const bool is_valid =
        require(context, eigenspace && field && field->context == context,
                "the eigenspace or the field is NULL, or they belong to two contexts") &&
        require(context, eigenspace->space.is_complete,
                "the eigenspace is not complete: find its vectors first") &&
        require(context, site_numbers(&field->field.space) == site_numbers(&eigenspace->space.space),
                "the field holds another kind of quark than the eigenspace") &&
        require(context, first >= 0 && first <= eigenspace->space.vectors.length - width_of(field),
                "the eigenspace does not have a vector for each column, from `first` on");
    if (!AGREED_ON(context, "the eigenspace, the first vector or the field's width",
                   eigenspace ? eigenspace->number : 0, first, width_of(field)) &&
        is_valid) {
        copy_vectors(&eigenspace->space, first, &field->field);
        agreed(context);
    }
    return end_call(context);
}
