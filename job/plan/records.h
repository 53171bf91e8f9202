/* A record is the XML inside a file that says how its field was made, in the form that Chroma reads back.
 * Each task type writes its own, with what is here. Text that is returned is for xmlFree, and NULL if memory
 * ran out. */
#ifndef JOB_PLAN_RECORDS_H
#define JOB_PLAN_RECORDS_H

#include "job/job.h"
#include "job/xml/xml_output.h"

/* The root of a record, with its version; and its text, after which it is gone. */
xmlNode *new_record(const char *name);
char *record_text(xmlNode *root);

/* Takes such a text, and returns a copy that lives as long as the job. */
const char *keep_record(const struct job *job, char *text);

/* For a source or a propagator that is made on the task's links: sets its `record` to `root`, which goes, and
 * its `config` and `origin` to those links. */
void set_record_on_links(const struct job *job, struct task *task, xmlNode *root);

/* Copies the group of that name from an operand's record, or adds an empty one. */
void inherit_group(xmlNode *root, const char *record, const char *name);

/* Config_info tells of one gauge field, but a source, a solve and a sink may each name other links. So each
 * lists how its own were smeared, the latest smearing first, within a group that Chroma passes on whole. */
void add_smeared_links(xmlNode *group, const struct task *task);

/* The record of the source within a propagator's. */
char *source_record(const char *record);

/* With Config_info and what was measured on the gauge field, as a file holds it. */
char *whole_record(const struct task *maker);

#endif
