/* Which momenta a spectrum may average. */
#ifndef JOB_PLAN_AVERAGES_H
#define JOB_PLAN_AVERAGES_H

#include "job/job.h"

/* For a SPECTRUM whose frame is set. The short dialect averages only what the lattice and the quarks'
 * actions, sources and sinks make equal. Chroma's averages all signs and orders, and gets a warning if that
 * is more. */
void plan_averages(const struct job *job, struct task *task);

/* Whether it averages momenta, but fewer than on a cubic lattice. */
bool has_partial_average(const struct task *task);

#endif
