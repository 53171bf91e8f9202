/* Finds what would stop a job, before any of its work is done. */
#ifndef JOB_CHECK_H
#define JOB_CHECK_H

#include "job/job.h"

/* Whether the report can be written, without harm to the job's other files. Collective. */
int check_report_path(const struct job *job, const char *report_path, struct comm *comm);

/* Checks names, sources and output files, and sets each task's maker. Collective. */
int job_check(struct job *job, const int lattice[4], bool overwrite, struct comm *comm);

/* Why a file could not be made at `path`, or NULL. */
const char *obstacle_to_writing(const char *path);

#endif
