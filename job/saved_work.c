#include "job/saved_work.h"

#include "io/staged_file.h"
#include "job/digest.h"
#include "job/journal.h"

#include <dirent.h>
#include <glob.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#define FOLDER_SUFFIX ".resume"
#define JOURNAL "journal"
#define SOLUTION_SUFFIX ".lime"

enum { DIGEST_DIGITS = 16 };

const char *journal_path(const struct job *job)
{
    return xml_string(&job->xml, "%s/" JOURNAL, job->saved_work);
}

struct field_file saved_solution(const struct job *job, uint64_t digest)
{
    return (struct field_file){
        xml_string(&job->xml, "%s/%016" PRIx64 SOLUTION_SUFFIX, job->saved_work, digest), true,
        .inputs = digest};
}

/* A failure shows when the folder is used. */
void make_saved_work_folder(const struct job *job)
{
    mkdir(job->saved_work, 0777);
}

/* Also of its temporary file. */
static bool is_solution_name(const char *name)
{
    return strspn(name, "0123456789abcdef") == DIGEST_DIGITS &&
           !strncmp(name + DIGEST_DIGITS, SOLUTION_SUFFIX, strlen(SOLUTION_SUFFIX));
}

/* One that is not skipped, if there is such. */
static const struct task *solve_of(const struct job *job, uint64_t digest)
{
    const struct task *found = NULL;
    for (const struct task *task = job->tasks; task < job->tasks + job->task_count; task++)
        if (task->kind == SOLVE && (task->digest == digest || task->former_digest == digest) &&
            (!found || found->is_skipped))
            found = task;
    return found;
}

const char *sweep_saved_work(const struct job *job, bool removes)
{
    const char *foreign = NULL;
    DIR *folder = opendir(job->saved_work);
    for (const struct dirent *entry; folder && (entry = readdir(folder));) {
        const char *name = entry->d_name;
        if (!is_solution_name(name))
            continue;
        const bool is_whole = strlen(name) == DIGEST_DIGITS + strlen(SOLUTION_SUFFIX);
        const struct task *solve = solve_of(job, strtoull(name, NULL, 16));
        if (is_whole && !solve)
            foreign = xml_string(&job->xml, "%s/%s", job->saved_work, name);
        if (removes && (!is_whole || !solve || solve->is_skipped))
            unlinkat(dirfd(folder), name, 0);
    }
    if (folder)
        closedir(folder);
    return foreign;
}

/* Whether the job's folder holds any work, and all of it is this job's. */
static bool holds_own_work(const struct job *job)
{
    struct journal journal = {0};
    journal_read(&journal, journal_path(job), &(struct status){0});
    bool has_work = journal_put_unsettled(NULL, &journal) > 0;
    for (const struct task *task = job->tasks; task < job->tasks + job->task_count; task++) {
        journal_settle(&journal, digest_of_entry(task));
        journal_settle(&journal, former_digest_of_entry(task));
        has_work = has_work || (task->kind == SOLVE && !access(saved_solution(job, task->digest).path, F_OK));
    }
    const bool is_own = has_work && !journal_put_unsettled(NULL, &journal) && !sweep_saved_work(job, false);
    journal_release(&journal);
    return is_own;
}

/* Beside the file itself, as a link mostly leads to where there is room. */
static const char *folder_for_output(const struct job *job, const char *path)
{
    return xml_string(&job->xml, "%s" FOLDER_SUFFIX, final_path_of(path).text);
}

/* The first output's, unless another's exists. NULL if there is no output. */
static const char *folder_by_outputs(const struct job *job)
{
    const char *first = NULL;
    for (const struct task *task = job->tasks; task < job->tasks + job->task_count; task++) {
        if (!writes_file(task))
            continue;
        const char *folders[] = {folder_for_output(job, task->file.path),
                                 xml_string(&job->xml, "%s" FOLDER_SUFFIX, task->file.path)};
        first = first ? first : folders[0];
        for (int n = 0; n < COUNT_OF(folders); n++)
            if (!access(folders[n], F_OK))
                return folders[n];
    }
    return first;
}

/* Jobs of one name often share a working directory, so a folder that is named after a job has the CRC of its
 * text. */
static const char *choose_folder(struct job job)
{
    const char *chosen = folder_by_outputs(&job);
    chosen =
        chosen ? chosen : xml_string(&job.xml, "%s-%08x" FOLDER_SUFFIX, basename(job.xml.path), job.xml.crc);
    glob_t others = {0};
    if (!access(chosen, F_OK) || glob("*-????????" FOLDER_SUFFIX, 0, NULL, &others))
        return chosen;
    for (size_t n = 0; n < others.gl_pathc; n++) {
        job.saved_work = others.gl_pathv[n];
        if (holds_own_work(&job)) {
            chosen = xml_string(&job.xml, "%s", job.saved_work);
            break;
        }
    }
    globfree(&others);
    return chosen;
}

int find_saved_work(struct job *job, struct comm *comm)
{
    char folder[PATH_MAX] = "";
    if (comm->rank == 0)
        snprintf(folder, sizeof folder, "%s", choose_folder(*job));
    comm_broadcast(comm, folder, sizeof folder);
    job->saved_work = xml_string(&job->xml, "%s", folder);
    return comm_agree(comm);
}

void remove_saved_work(const struct job *job)
{
    DIR *folder = opendir(job->saved_work);
    if (!folder)
        return;
    for (const struct dirent *entry; (entry = readdir(folder));)
        if (is_solution_name(entry->d_name) || !strcmp(entry->d_name, JOURNAL))
            unlinkat(dirfd(folder), entry->d_name, 0);
    closedir(folder);
    rmdir(job->saved_work);
}
