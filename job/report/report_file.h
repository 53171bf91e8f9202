/* The files of XML that a job writes: its report, and those that take a task's part of it. Rank 0 does all
 * this. */
#ifndef JOB_REPORT_REPORT_FILE_H
#define JOB_REPORT_REPORT_FILE_H

#include "io/staged_file.h"

#include <stdio.h>

/* `staged` has no temporary file if the path is a stream. NULL after a failure. */
FILE *report_file_open(struct staged_file *staged, const char *path, struct status *status);

/* A failure to write replaces that of a stop, whose work would not be saved. */
void report_file_close(FILE *file, const struct staged_file *staged, struct status *status);

/* What a path holds, by how its XML begins. */
enum earlier_file {
    NO_EARLIER_FILE, /* nothing, an empty file or a stream */
    OWN_REPORT,
    OTHER_REPORT, /* with results of another program, such as Chroma */
    TASK_REPORT,
    OTHER_FILE
};

enum earlier_file earlier_file_at(const char *path);

#endif
