/* The XML inside files, which says how their fields were made, in the form that Chroma reads back. */
#ifndef JOB_RECORDS_H
#define JOB_RECORDS_H

#include "job/job.h"

/* Both return text for xmlFree, or NULL if memory ran out. */

/* For a gauge field that is not from a file, or whose file has no record. */
char *gauge_record(const struct gauge_task *gauge);

/* For the source or propagator that `maker` made, on the gauge field with that record. */
char *object_record(const struct task *maker, const char *gauge_record);

#endif
