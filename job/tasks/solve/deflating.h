/* Gives solves the eigenspace of an earlier task. It is no operand of theirs: their results do not depend on
 * it, and a job that only verifies them has no use for it. */
#ifndef JOB_TASKS_SOLVE_DEFLATING_H
#define JOB_TASKS_SOLVE_DEFLATING_H

#include "job/tasks/solve/solve_spec.h"
#include "job/workshop/workshop.h"

/* The parameters of a task whose type `deflates_solves`. */
struct eigenspace_spec {
    struct solve_spec solve; /* for its action */
    struct search_plan search;
    enum precision precision;
};

/* The task whose eigenspace deflates this solve, or NULL. */
const struct task *deflater_of(const struct task *solve);

/* The rest is collective, and needs the workshop's operator to be one that the eigenspace serves.
 *
 * Makes the workshop hold the task's eigenspace, and leaves it empty. */
int begin_eigenspace(struct workshop *w, const struct task *task);

/* Makes it hold the complete one: from the task's file, or else by a search, which may have been saved. */
int provide_eigenspace(struct workshop *w, const struct task *task);

#endif
