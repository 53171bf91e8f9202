/* The XML report, with Chroma's element names where Chroma has one. It is written as the job goes, and gets
 * its name at the end. A report that was never opened, and a NULL entry, take everything and keep nothing. */
#ifndef JOB_REPORT_REPORT_H
#define JOB_REPORT_REPORT_H

#include "job/job.h"
#include "job/outputs/journal.h"
#include "job/report/report_file.h"
#include "job/report/report_gauge.h"
#include "job/report/report_solve.h"
#include "job/report/timers.h"

struct report {
    const char *root_name;
    struct staged_file staged;
    FILE *file;
    bool lists_tasks, has_ended_tasks;
    xmlNode *entry;                 /* of the measurement under way, as the root of a document */
    enum earlier_file found;        /* under its name, at the start */
    bool has_work;                  /* this run has made a result, or iterated */
    bool has_news;                  /* it has an entry that the earlier report lacks */
    bool is_resumed, drops_earlier; /* the second is about entries of other jobs */
    struct journal earlier;
    FILE *journal;
};

/* Begins the file, with a copy of the input if that could be parsed. */
void report_open(struct report *report, const char *path, const struct job *job, struct status *status);

/* After the first task. `facts` is NULL if that has failed, and the job goes on. */
void report_setting(struct report *report, const struct job *job, const qv_context_info *info,
                    const struct gauge_facts *facts);

/* The task's entry, which is that of the task before it if it continues that. */
xmlNode *report_task(struct report *report, const struct task *task);

/* Writes the entry, unless the next task continues it; as finished if `status` has no failure. */
void report_end_task(struct report *report, const struct job *job, const struct task *task,
                     struct status *status);

/* Copies its entry of an earlier run, or else says that there is none. */
void report_skipped_task(struct report *report, const struct job *job, const struct task *task);

/* What the whole job has asked of rank 0's GPU. */
void report_device(struct report *report, const char *name, const struct gpu_counts *counts);

/* Adds the timers and the outcome, which is `status`, and closes the file; a failure to write goes to
 * `status`. `verdict` is that of a column that did not converge. A run without work leaves an earlier report
 * as it is, unless it completes that. */
void report_close(struct report *report, const struct timers *timers, qv_verdict verdict,
                  struct status *status);

/* Leaves whatever has its name as it is. */
void report_abandon(struct report *report);

#endif
