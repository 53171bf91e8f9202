#include "job/tasks/solve/find_eigenspace.h"

#include "io/hdf5/eigenspace_file.h"
#include "job/outputs/paths.h"
#include "job/tasks/solve/actions.h"
#include "job/tasks/solve/set_up.h"
#include "job/workshop/verify.h"
#include "job/xml/xml_output.h"

static bool depends_on_mass(const struct task *task)
{
    return !action_type_of(solve_spec_of(task))->with_mass;
}

static const struct parameter parameters[] = {
    {MEMBER(struct solve_spec, kind), .use = IN_DIGEST},
    {MEMBER(struct solve_spec, action.mass), .use = IN_DIGEST, .applies = depends_on_mass},
    {MEMBER(struct solve_spec, action.csw), .use = IN_DIGEST},
    {MEMBER(struct solve_spec, action.twisted_mass), .use = IN_DIGEST},
    {MEMBER(struct solve_spec, action.boundary), .use = IN_DIGEST},
    {MEMBER(struct solve_spec, action.phases), .use = IN_DIGEST},
    {MEMBER(struct solve_spec, action.time_direction), .use = IN_DIGEST},
    {MEMBER(struct solve_spec, action.xi0), .use = IN_DIGEST},
    {MEMBER(struct solve_spec, action.nu), .use = IN_DIGEST},
    {MEMBER(struct solve_spec, action.csw_time), .use = IN_DIGEST},
    {MEMBER(struct solve_spec, action.open_time), .use = IN_DIGEST},
    {MEMBER(struct solve_spec, action.cf), .use = IN_DIGEST},
    {MEMBER(struct solve_spec, epsilon), .use = IN_DIGEST},
    {MEMBER(struct solve_spec, u0), .use = IN_DIGEST},
    {MEMBER(struct eigenspace_spec, search.wanted), .use = IN_DIGEST},
    {MEMBER(struct eigenspace_spec, search.tolerance), .use = IN_DIGEST},
    {MEMBER(struct eigenspace_spec, precision), .use = IN_DIGEST},
    {0},
};

static double eigenspace_bytes(const struct job *job, const struct task *task)
{
    const struct eigenspace_spec *spec = task->parameters;
    const int record = job->quarks == OF_COLOUR_VECTORS ? COLOUR_VECTOR : SPINOR;
    const double vector = (double)box_volume(job->lattice) * record * (double)word_bytes(spec->precision);
    return has_contents(task->file.path) ? 0 : vector * spec->search.wanted;
}

static void check_stored_eigenspace(struct stored *stored, const struct field_file *file,
                                    uint64_t former_inputs, struct domain *domain)
{
    (void)former_inputs;
    struct eigenspace_header header;
    if (!eigenspace_file_header(&header, file->path, &domain->comm) && header.inputs == file->inputs)
        eigenspace_file_check(&header, file->path, domain);
    stored->inputs = header.inputs;
}

static double largest_residual(const struct eigenspace *space)
{
    double largest = 0;
    for (int n = 0; n < space->vectors.length; n++)
        largest = fmax(largest, space->residuals[n]);
    return largest;
}

static void report_eigenspace(struct workshop *w, xmlNode *entry, double seconds)
{
    const struct eigenspace *space = &w->eigenspace.space;
    const int count = space->vectors.length;
    xml_add_text(entry, "vectors", "%d", count);
    xml_add_text(entry, "precision", "%s", precision_name(space->plan.precision));
    xml_add_reals(entry, "eigenvalues", space->values, count);
    xml_add_reals(entry, "eigenresiduals", space->residuals, count);
    xml_add_text(entry, "products", "%lld", (long long)space->products);
    xml_add_text(entry, "seconds", "%.6f", seconds);
    console_print(w->console,
                  "eigen:    %d values from %.6e to %.6e, true residual %.2e, %lld products, %.3f s\n", count,
                  space->values[0], space->values[count - 1], largest_residual(space),
                  (long long)space->products, seconds);
}

static void run_search(struct workshop *w, const struct task *task, xmlNode *entry)
{
    if (!prepare_operator(w, task)) {
        const double began = wall_seconds();
        if (!provide_eigenspace(w, task) && !is_dry(w))
            report_eigenspace(w, entry, wall_seconds() - began);
    }
    put_away(w, task);
}

/* Reading measures each pair. */
static void audit_eigenspace(struct workshop *w, const struct task *task, xmlNode *entry)
{
    struct status *status = &w->context->status;
    const struct eigenspace *space = &w->eigenspace.space;
    const char *path = task->file.path;
    if (!prepare_operator(w, task) && !begin_eigenspace(w, task)) {
        timers_switch(w->timers, LOADING);
        if (!eigenspace_file_read(&w->eigenspace.space, w->solving.fermion, path) && !space->is_complete)
            status_fail(status, BAD_INPUT, "%s holds a search that is not complete", path);
        const struct status outcome = *status;
        if (outcome.code == BAD_INPUT)
            status_clear(status);
        if (has_result(w))
            count_finding(w, entry, outcome.code,
                          outcome.code ? outcome.message
                                       : xml_string(&w->job->xml, "%s has %d eigenpairs of these links", path,
                                                    space->vectors.length));
    }
    release_eigenspace(&w->eigenspace);
    put_away(w, task);
}

const struct task_type find_eigenspace_type = {
    .name = "eigenspace",
    .digest_number = FIND_EIGENSPACE_TASK,
    .operands = {[LINKS] = LINKS_OBJECT},
    .parameter_bytes = sizeof(struct eigenspace_spec),
    .parameters = parameters,
    .reuses_its_file = true,
    .output_bytes = eigenspace_bytes,
    .check_output = check_stored_eigenspace,
    .deflates_solves = true,
    .gives_result = true,
    .may_stop_before = true,
    .run = run_search,
    .audit = audit_eigenspace,
};
