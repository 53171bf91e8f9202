/* What can be known of a task's input file before any work. */
#ifndef JOB_PLAN_INPUTS_H
#define JOB_PLAN_INPUTS_H

#include "job/plan/bind.h"

/* Collective. Sets the task's input digests, and its `record` if the file has one, from the file's header. If
 * an earlier task is yet to write the file, they come from that task, with `config` and `origin`. Returns the
 * file's format. */
enum file_format bind_input(const struct binding *binding, struct task *task);

#endif
