/* A stored result can have this job's inputs, and yet be in doubt:
 *
 * - Its solves may have judged the whole lattice only: with stop="lattice", or in release 1.0.0. A heavy
 *   quark's tail is then noise.
 * - It may have the digest that release 1.0.0 gave it, where that differs from today's (job/plan/digest.h).
 *
 * A propagator in doubt is judged by its residual, and one that passes clears what was made from it. */
#ifndef JOB_PLAN_DOUBTS_H
#define JOB_PLAN_DOUBTS_H

#include "job/job.h"
#include "job/outputs/journal.h"

/* Whether there is a solve behind the task's result, and all such judge each time slice. */
bool checks_tails(const struct task *task);

/* Of a sound output of the task. */
struct doubt doubt_about(const struct task *task, const struct stored *stored);

static inline bool is_in_doubt(const struct task *task)
{
    return task->doubt.of_tails || task->doubt.of_inputs;
}

/* For a task that reads a propagator, with the norms of its slices: how many of them may be noise, as nothing
 * vouches for its tail.
 */
int slices_of_noise(const struct task *read, const double *pion, int slices);

/* Whether such tails, or the inputs of an output with the former digest, are cleared by the solves behind
 * them. A pion that falls little clears them too; `fall` is 0 if there is none. */
bool are_tails_cleared(const struct task *task, double fall);
bool are_inputs_cleared(const struct task *task);

/* Collective. Sets `has_cleared_tails` of the solves whose entries in rank 0's journal show a pion that falls
 * little. */
int clear_tails_by_entries(struct job *job, const struct journal *journal, struct comm *comm);

/* The earlier entry of the report that ends with this task, unless it is in doubt. */
struct span trusted_entry(const struct journal *journal, const struct task *last);

#endif
