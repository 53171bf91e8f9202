/* Checks a job's stored results in place of making them: a propagator by its residual, and the others by
 * their checksums and inputs. */
#ifndef JOB_WORKSHOP_VERIFY_H
#define JOB_WORKSHOP_VERIFY_H

#include "job/workshop/workshop.h"

/* Skips all tasks but those for verify_task, of which there must be some. */
int plan_verification(struct job *job);

/* The same for the stored propagators that are in doubt; false if there are none. The second call undoes it,
 * and leaves the findings. */
bool begin_review(struct job *job);
void end_review(struct job *job);

/* Collective. For a task whose type has an audit, or one that writes a file. A faulty result is counted, and
 * is no failure yet. */
void verify_task(struct workshop *w, const struct task *task, xmlNode *entry);

/* Counts and prints what was found of one result. `fault` is SUCCESS, or the status that the job will end
 * with. */
void count_finding(struct workshop *w, xmlNode *entry, enum outcome fault, const char *finding);

/* Fails if any result was faulty. */
int conclude_verification(const struct workshop *w);

#endif
