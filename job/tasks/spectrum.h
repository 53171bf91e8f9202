/* The task that contracts two propagators into hadrons. Its parameters are a struct spectrum_plan, of which
 * binding sets the frame, the boundary and the symmetry. */
#ifndef JOB_TASKS_SPECTRUM_H
#define JOB_TASKS_SPECTRUM_H

#include "job/task.h"
#include "physics/contractions/spectrum.h"

extern const struct task_type spectrum_type;

#endif
