/* The folder in which a job keeps what it needs to go on, besides its outputs: the journal, and the solutions
 * and the eigenspace that were still in use when it stopped. It is made when there is something to keep. Rank
 * 0 does all that touches it. */
#ifndef JOB_OUTPUTS_SAVED_WORK_H
#define JOB_OUTPUTS_SAVED_WORK_H

#include "job/job.h"

#include <limits.h>

/* Collective. Sets the job's `saved_work`. It is named after the job's first output; or else after the job,
 * and lies beside the report, which may be NULL. A job that resumes also finds it if its text or its first
 * output has changed.
 *
 * The folder of an HDF5 file that several jobs add to holds the work of each. That sets `shares_saved_work`,
 * and so does a gauge field that was set aside: work that is not the job's is then left alone. */
int find_saved_work(struct job *job, const char *report_path, bool resumes, struct comm *comm);

struct journal_path {
    char text[PATH_MAX + 16];
};

struct journal_path journal_path(const struct job *job);

/* The strings live as long as the job. */
struct field_file saved_solution(const struct job *job, uint64_t digest);
struct field_file saved_eigenspace(const struct job *job, uint64_t digest);

void make_saved_work_folder(const struct job *job);

struct saved_solutions {
    int own;             /* those of the job's solves */
    const char *foreign; /* the path of one that is not, or NULL */
};

struct saved_solutions list_saved_solutions(const struct job *job);

/* Before the work: removes the solutions of skipped solves, foreign ones, and what killed runs have left. */
void tidy_saved_work(const struct job *job);

/* After the job has succeeded. */
void remove_saved_work(const struct job *job);

#endif
