/* The tags that Chroma's tasks share. Each call takes a task whose `chroma_input` is set. */
#ifndef JOB_DIALECTS_CHROMA_TASK_H
#define JOB_DIALECTS_CHROMA_TASK_H

#include "job/task.h"

/* That which `tag` within <NamedObject> holds. */
const char *chroma_object_name(const struct xml_input *in, const struct task *task, const char *tag);

/* Its <Param>. */
const xmlNode *chroma_parameters(const struct xml_input *in, const struct task *task);

/* Only for tasks that Chroma lets have a report of their own. */
void chroma_read_xml_file(const struct xml_input *in, struct task *task);

#endif
