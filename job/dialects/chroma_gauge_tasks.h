/* Chroma's gauge fixing, gradient flow and topological charge. Each adds the task that it is given. */
#ifndef JOB_DIALECTS_CHROMA_GAUGE_TASKS_H
#define JOB_DIALECTS_CHROMA_GAUGE_TASKS_H

#include "job/job.h"

void read_chroma_gauge_fixing(struct job *job, struct task *task);
void read_chroma_flow(struct job *job, struct task *task);
void read_chroma_charge(struct job *job, struct task *task);

#endif
