/* Makes the operator and the solver of a solve, unless an earlier one has left them in the workshop. All that
 * takes the workshop is collective. */
#ifndef JOB_TASKS_SOLVE_SET_UP_H
#define JOB_TASKS_SOLVE_SET_UP_H

#include "job/tasks/solve/solve_spec.h"
#include "job/workshop/workshop.h"

/* Also chooses the width of a batch. */
int prepare_operator(struct workshop *w, const struct task *task);
int prepare_solver(struct workshop *w, const struct task *task);

/* After the solve: releases what the next one cannot use. */
void put_away(struct workshop *w, const struct task *task);

/* The next solve that will run, if that has the same links; or else NULL. */
const struct task *next_solve(const struct job *job, const struct task *solve);

/* Gives the options the monitor that shows the progress, and obeys a stop. */
void watch_solver(struct workshop *w, struct solver_options *options);

/* As the solve states them. */
struct solver_options options_of_solve(const struct workshop *w, const struct task *task,
                                       const qv_solver_options *given);

#endif
