/* Finds the clashes among a job's files, and the outputs that could not be written, before any work. */
#ifndef JOB_OUTPUTS_FILES_H
#define JOB_OUTPUTS_FILES_H

#include "job/job.h"

/* Whether the report can be written, without harm to any file but an earlier report. Collective. */
int check_report_path(const struct job *job, const char *report_path, struct comm *comm);

/* What becomes of outputs that exist. A Chroma job replaces those that are not kept. */
enum existing_outputs { REFUSE_EXISTING, REPLACE_EXISTING, KEEP_EXISTING, WRITE_NOTHING };

/* Sets which outputs extend their files. A task that reads what an earlier one writes gets that one as its
 * `writer`. Collective. */
int check_files(struct job *job, enum existing_outputs existing, struct comm *comm);

/* After tasks have been skipped: sets which outputs will be followed by another in the same file. */
void find_sequels(struct job *job);

/* Whether the task will read its output, since that exists. */
bool finds_its_file(const struct task *task);

#endif
