/* Which momenta a spectrum may average. */
#ifndef JOB_TASKS_AVERAGES_H
#define JOB_TASKS_AVERAGES_H

#include "job/job.h"

/* For a spectrum's plan whose frame is set. The short dialect averages only what the lattice and the quarks'
 * actions, sources and sinks make equal. Chroma's averages all signs and orders, and gets a warning if that
 * is more. */
void plan_averages(const struct job *job, const struct task *task, struct spectrum_plan *plan);

/* Whether it averages momenta, but fewer than on a cubic lattice. */
bool has_partial_average(const struct spectrum_plan *plan);

#endif
