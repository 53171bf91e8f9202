/* The task that smears links. Its parameters are a struct link_smearing. */
#ifndef JOB_TASKS_SMEAR_LINKS_H
#define JOB_TASKS_SMEAR_LINKS_H

#include "job/task.h"

extern const struct task_type smear_links_type;

/* Fills a record's <LinkSmearing>. */
void add_link_smearing(xmlNode *group, const struct link_smearing *smearing);

#endif
