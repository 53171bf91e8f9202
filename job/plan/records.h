/* The XML inside files, which says how their fields were made, in the form that Chroma reads back. All return
 * text for xmlFree, or NULL if memory ran out. */
#ifndef JOB_PLAN_RECORDS_H
#define JOB_PLAN_RECORDS_H

#include "job/job.h"

/* For a gauge field that is not from a file, or whose file has no record. */
char *gauge_record(const struct gauge_spec *gauge, const char *path);

/* For what a task makes of its operands, whose records are set. It lacks Config_info, except for links
 * and for the sink of a propagator that was read. */
char *derived_record(const struct task *task);

/* That of the source within a propagator's. */
char *source_record(const char *record);

/* With Config_info and what was measured on the gauge field, as a file holds it. */
char *whole_record(const struct task *maker);

#endif
