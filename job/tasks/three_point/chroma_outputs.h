/* What BAR3PTFN and BUILDING_BLOCKS make of their insertions: binary files, and entries of the report.
 *
 * Those files have no room for a digest, and their names may follow from a record. So they are side files
 * (see struct task_type), and not the task's own. */
#ifndef JOB_TASKS_THREE_POINT_CHROMA_OUTPUTS_H
#define JOB_TASKS_THREE_POINT_CHROMA_OUTPUTS_H

#include "job/plan/bind.h"
#include "job/workshop/workshop.h"
#include "physics/contractions/three_point/insertions.h"

/* Collective. Refuses files that cannot be written, or that would replace others of the job. */
void check_chroma_files(const struct binding *binding, const struct task *task);

bool lacks_chroma_file(const struct job *job, const struct task *task);

/* Both are collective. The first is for dry passes too. */
void report_chroma_insertion(struct workshop *w, const struct task *task, xmlNode *entry);
void write_chroma_files(struct workshop *w, const struct task *task, const struct insertions *insertions);

#endif
