/* Checks a job's stored results in place of making them: a propagator by its residual, and the others by
 * their checksums and inputs. */
#ifndef JOB_TASKS_VERIFY_H
#define JOB_TASKS_VERIFY_H

#include "job/tasks/tasks.h"

/* Skips all tasks but those for verify_task, of which there must be some. */
int plan_verification(struct job *job);

/* The same for the stored propagators that are in doubt; false if there are none. The second call undoes it,
 * and leaves the findings. */
bool begin_review(struct job *job);
void end_review(struct job *job);

/* Collective. For a SOLVE, or a task that writes a file. A faulty result is counted, and is no
 * failure yet. */
void verify_task(struct workshop *w, const struct task *task, xmlNode *entry);

/* Fails if any result was faulty. */
int conclude_verification(const struct workshop *w);

#endif
