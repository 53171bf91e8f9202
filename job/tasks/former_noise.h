/* A noise source's seed is mixed with the name and the contents of its gauge field. Release 1.0.0 mixed in
 * only the name, and a source that has stored work from that seed keeps it. */
#ifndef JOB_TASKS_FORMER_NOISE_H
#define JOB_TASKS_FORMER_NOISE_H

#include "job/job.h"
#include "job/outputs/journal.h"

/* Collective, for a bound job. Changes the seeds, digests and records. */
int keep_former_noise(struct job *job, const struct journal *journal, struct comm *comm);

#endif
