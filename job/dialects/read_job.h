/* Reads a job in the dialect that its root element names. */
#ifndef JOB_DIALECTS_READ_JOB_H
#define JOB_DIALECTS_READ_JOB_H

#include "job/job.h"

/* Collective: rank 0 reads the file, and all parse it. Release the job even if this fails. */
int job_read(struct job *job, const char *path, struct comm *comm);

#endif
