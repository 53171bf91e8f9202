/* Goes through a settled job's tasks: frees each object after its last use, stops when that is due, and
 * leaves a gauge field that is at fault. */
#ifndef JOB_WORKSHOP_TASK_LOOP_H
#define JOB_WORKSHOP_TASK_LOOP_H

#include "job/workshop/workshop.h"

/* Collective. In a dry run this only takes the memory. */
int workshop_run(struct workshop *w);

#endif
