/* Finds the clashes among a job's files, and the outputs that could not be written, before any work. */
#ifndef JOB_OUTPUTS_FILES_H
#define JOB_OUTPUTS_FILES_H

#include "job/job.h"

/* Whether the report can be written, without harm to any file but an earlier report. Collective. */
int check_report_path(const struct job *job, const char *report_path, struct comm *comm);

/* What becomes of outputs that exist. A Chroma job replaces those that are not kept. */
enum existing_outputs { REFUSE_EXISTING, REPLACE_EXISTING, KEEP_EXISTING, WRITE_NOTHING };

/* Sets which outputs extend their files. A task that reads what an earlier one writes gets that one as its
 * FIRST operand. Collective. */
int check_files(struct job *job, enum existing_outputs existing, struct comm *comm);

/* After tasks have been skipped: sets which outputs will be followed by another in the same file. */
void find_sequels(struct job *job);

/* A device, a pipe, or whatever the standard output or error goes to. Text is added to it in place. */
bool is_stream(const char *path);

/* Whether there is something to lose there: an empty file is as good as none. */
bool has_contents(const char *path);

/* Neither need exist. */
bool is_same_file(const char *path, const char *other);

/* Why a file could not be made at `path`, or NULL. */
const char *obstacle_to_writing(const char *path);

#endif
