/* The folder in which a job keeps what it needs to go on, besides its outputs: the journal, and the solutions
 * of the solves that were still in use when it stopped. It is made when there is something to keep. Rank 0
 * does all that touches it. */
#ifndef JOB_SAVED_WORK_H
#define JOB_SAVED_WORK_H

#include "job/job.h"

/* Collective. Sets the job's `saved_work`. It is named after the job's first output, or else after the job;
 * but an earlier run's folder is taken over, although the job's text or its first output has changed since.
 */
int find_saved_work(struct job *job, struct comm *comm);

/* The strings live as long as the job. */
const char *journal_path(const struct job *job);
struct field_file saved_solution(const struct job *job, uint64_t digest);

void make_saved_work_folder(const struct job *job);

/* A saved solution that belongs to no solve of the job, or NULL. With `removes`, all such go, and so do those
 * of skipped solves and what killed runs have left. */
const char *sweep_saved_work(const struct job *job, bool removes);

/* After the job has succeeded. */
void remove_saved_work(const struct job *job);

#endif
