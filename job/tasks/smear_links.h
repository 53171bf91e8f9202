/* The task that smears links. Its parameters are a struct link_smearing. */
#ifndef JOB_TASKS_SMEAR_LINKS_H
#define JOB_TASKS_SMEAR_LINKS_H

#include "job/task.h"

extern const struct task_type smear_links_type;

/* Fills a record's <LinkSmearing>. */
void add_link_smearing(xmlNode *group, const struct link_smearing *smearing);

/* For the hook `record` of a task whose object is its links after that smearing. */
void set_record_of_smeared_links(const struct job *job, struct task *task,
                                 const struct link_smearing *smearing);

#endif
