#include "job/tasks/solve/deflating.h"

#include "io/hdf5/eigenspace_file.h"
#include "job/outputs/paths.h"
#include "job/outputs/saved_work.h"
#include "job/tasks/solve/actions.h"

#include <unistd.h>

/* A short job's operators differ only in their masses, and in what follows from those. */
static bool serves(const struct task *deflater, const struct task *solve)
{
    const struct solve_spec *own = solve_spec_of(deflater), *other = solve_spec_of(solve);
    if (deflater->operand[LINKS]->holder != solve->operand[LINKS]->holder)
        return false;
    if (action_type_of(own)->with_mass)
        return may_share_links(own, other);
    return own->action.mass == other->action.mass && own->action.twisted_mass == other->action.twisted_mass;
}

const struct task *deflater_of(const struct task *solve)
{
    for (const struct task *earlier = solve; !begins_field(earlier); earlier--)
        if (earlier->type->deflates_solves)
            return serves(earlier, solve) ? earlier : NULL;
    return NULL;
}

int begin_eigenspace(struct workshop *w, const struct task *task)
{
    const struct eigenspace_spec *spec = task->parameters;
    struct eigenspace_plan plan = eigenspace_plan_for(&(struct solver_options){0}, w->solving.fermion);
    plan.search = spec->search;
    plan.precision = spec->precision;
    release_eigenspace(&w->eigenspace);
    w->eigenspace.maker = task;
    return eigenspace_create(&w->eigenspace.space, w->solving.fermion, &plan);
}

/* ---- Files ---- */

static int read_file(struct workshop *w, const char *path)
{
    timers_switch(w->timers, LOADING);
    w->eigenspace.is_in_file = !eigenspace_file_read(&w->eigenspace.space, w->solving.fermion, path);
    if (has_result(w))
        console_print(w->console, "read:     %s eigenspace from %s\n",
                      w->eigenspace.space.is_complete ? "the" : "the search for an", path);
    return w->context->status.code;
}

/* Drops a failure that a file is to blame for. */
static void do_without_file(struct workshop *w)
{
    struct status *status = &w->context->status;
    const struct status fault = *status;
    if (fault.code != BAD_INPUT)
        return;
    status_clear(status);
    if (!is_dry(w))
        status_log(status, LOG_WARNING, "%s; it is made again", fault.message);
}

/* Whether it says that it has the task's inputs. */
static bool is_own_work(struct workshop *w, const struct task *task)
{
    struct comm trial = w->context->domain.comm;
    struct eigenspace_header header;
    trial.status = &(struct status){0};
    return !eigenspace_file_header(&header, task->file.path, &trial) && header.inputs == task->digest;
}

static void read_own_file(struct workshop *w, const struct task *task)
{
    struct comm *comm = &w->context->domain.comm;
    const struct status *status = &w->context->status;
    if (!task->file.path || comm_all(comm, comm->rank || !has_contents(task->file.path)))
        return;
    if (read_file(w, task->file.path) != BAD_INPUT)
        return;
    const struct status fault = *status;
    if (w->job->may_overwrite || is_own_work(w, task)) {
        do_without_file(w);
    } else {
        status_clear(comm->status);
        status_fail(comm->status, BAD_INPUT, "%s; --overwrite replaces it", fault.message);
    }
}

/* The saved search is then of no more use. */
static void write_own_file(struct workshop *w, const struct task *task)
{
    timers_switch(w->timers, SAVING);
    if (eigenspace_file_write(&w->eigenspace.space, &task->file) || is_dry(w))
        return;
    w->eigenspace.is_in_file = true;
    console_print(w->console, "wrote:    %s, read back and checked\n", task->file.path);
    if (w->context->domain.comm.rank == 0)
        unlink(saved_eigenspace(w->job, task->digest).path);
}

/* ---- The search ---- */

struct observer {
    struct workshop *w;
    int first_draws, first_size; /* of the search as it was found */
};

static struct lanczos_state state_of(const struct workshop *w)
{
    const struct search *search = w->eigenspace.space.search;
    return search ? search->lanczos.state : (struct lanczos_state){0};
}

static int watch(void *user)
{
    const struct observer *observer = user;
    struct workshop *w = observer->w;
    const struct lanczos_state state = state_of(w);
    if (state.draws != observer->first_draws || state.size != observer->first_size) {
        w->eigenspace.is_in_file = false;
        w->stop.has_progress = w->report->has_work = true;
    }
    w->stop.eigenspace_bytes = bytes_to_save_of(&w->eigenspace);
    return stop_is_due(&w->stop);
}

static int search(struct workshop *w)
{
    struct eigenspace *space = &w->eigenspace.space;
    struct observer observer = {.w = w, .first_draws = state_of(w).draws, .first_size = state_of(w).size};
    timers_switch(w->timers, SETTING_UP);
    const int code =
        eigenspace_find(space, w->solving.fermion, (struct search_watch){watch, .user = &observer});
    if (code == CANCELLED) {
        status_clear(&w->context->status);
        w->is_stopping = true;
        return stop_now(&w->stop, &w->context->domain.comm);
    }
    w->eigenspace.is_in_file = false;
    return code;
}

int provide_eigenspace(struct workshop *w, const struct task *task)
{
    const struct status *status = &w->context->status;
    const struct eigenspace *space = &w->eigenspace.space;
    if (w->eigenspace.maker == task || begin_eigenspace(w, task))
        return status->code;
    read_own_file(w, task);
    if (status->code || space->is_complete)
        return status->code;

    if (task->guess.path && !space->search && read_file(w, task->guess.path))
        do_without_file(w);
    if (!status->code && !space->is_complete)
        search(w);
    if (!status->code && task->file.path)
        write_own_file(w, task);
    w->stop.eigenspace_bytes = bytes_to_save_of(&w->eigenspace);
    return status->code;
}
