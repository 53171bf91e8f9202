#include "job/outputs/saved_work.h"

#include "io/staged_file.h"
#include "job/outputs/journal.h"
#include "job/outputs/paths.h"
#include "job/plan/digest.h"

#include <dirent.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#define FOLDER_SUFFIX ".resume"
#define JOURNAL "journal"
#define SOLUTION_SUFFIX ".lime"
#define EIGENSPACE_SUFFIX ".h5"

enum { DIGEST_DIGITS = 16 };

struct journal_path journal_path(const struct job *job)
{
    struct journal_path path;
    snprintf(path.text, sizeof path.text, "%s/" JOURNAL, job->saved_work);
    return path;
}

struct field_file saved_solution(const struct job *job, uint64_t digest)
{
    return (struct field_file){
        .path = xml_string(&job->xml, "%s/%016" PRIx64 SOLUTION_SUFFIX, job->saved_work, digest),
        .is_propagator = true,
        .quarks = job->quarks,
        .inputs = digest};
}

struct field_file saved_eigenspace(const struct job *job, uint64_t digest)
{
    return (struct field_file){
        .path = xml_string(&job->xml, "%s/%016" PRIx64 EIGENSPACE_SUFFIX, job->saved_work, digest),
        .inputs = digest};
}

/* A failure shows when the folder is used. */
void make_saved_work_folder(const struct job *job)
{
    mkdir(job->saved_work, 0777);
}

/* Of the saved file whose name this begins with, as that of its temporary file does; or 0. */
static size_t length_of_saved_name(const char *name)
{
    if (strspn(name, "0123456789abcdef") != DIGEST_DIGITS)
        return 0;
    for (const char *const *suffix = NAMES(SOLUTION_SUFFIX, EIGENSPACE_SUFFIX); *suffix; suffix++)
        if (!strncmp(name + DIGEST_DIGITS, *suffix, strlen(*suffix)))
            return DIGEST_DIGITS + strlen(*suffix);
    return 0;
}

/* One that is not skipped, if there is such. */
static const struct task *solve_of(const struct job *job, uint64_t digest)
{
    const struct task *found = NULL;
    for (const struct task *task = job->tasks; task < end_of_tasks(job); task++) {
        const bool has_digest = task->digest == digest || task->former_digest == digest;
        const bool is_saved_at_stop = task->type->is_costly || task->type->deflates_solves;
        if (is_saved_at_stop && has_digest && (!found || found->is_skipped))
            found = task;
    }
    return found;
}

enum removal { REMOVE_NOTHING, REMOVE_USELESS, REMOVE_ALL };

/* `solve` is the job's own that a file belongs to, or NULL. */
static bool is_to_go(const struct job *job, enum removal removal, const struct task *solve, bool is_whole)
{
    if (removal == REMOVE_NOTHING)
        return false;
    if (!is_whole)
        return true;
    if (!solve)
        return !job->shares_saved_work;
    return (solve->is_skipped && !solve->type->deflates_solves) || removal == REMOVE_ALL;
}

static struct saved_solutions sweep(const struct job *job, enum removal removal)
{
    struct saved_solutions found = {0};
    DIR *folder = opendir(job->saved_work);
    for (const struct dirent *entry; folder && (entry = readdir(folder));) {
        const char *name = entry->d_name;
        if (!length_of_saved_name(name))
            continue;
        const bool is_whole = strlen(name) == length_of_saved_name(name);
        const struct task *solve = solve_of(job, strtoull(name, NULL, 16));
        found.own += is_whole && solve;
        if (is_whole && !solve)
            found.foreign = xml_string(&job->xml, "%s/%s", job->saved_work, name);
        if (is_to_go(job, removal, solve, is_whole))
            unlinkat(dirfd(folder), name, 0);
    }
    if (folder)
        closedir(folder);
    return found;
}

struct saved_solutions list_saved_solutions(const struct job *job)
{
    return sweep(job, REMOVE_NOTHING);
}

void tidy_saved_work(const struct job *job)
{
    sweep(job, REMOVE_USELESS);
}

struct journal_count {
    int all, foreign;
};

/* A journal that cannot be read may be another job's. */
static struct journal_count count_entries(const struct job *job)
{
    struct journal journal = {0};
    struct status reading = {0};
    journal_read(&journal, journal_path(job).text, &reading);
    if (reading.code)
        return (struct journal_count){.all = 1, .foreign = 1};
    const int all = journal_put_unsettled(NULL, &journal);
    for (int n = 0; n < job->task_count && all; n++) {
        journal_settle(&journal, digest_of_entry(&job->tasks[n]));
        journal_settle(&journal, former_digest_of_entry(&job->tasks[n]));
    }
    const int foreign = journal_put_unsettled(NULL, &journal);
    journal_release(&journal);
    return (struct journal_count){.all = all, .foreign = foreign};
}

void remove_saved_work(const struct job *job)
{
    sweep(job, REMOVE_ALL);
    if (!job->shares_saved_work || !count_entries(job).foreign)
        unlink(journal_path(job).text);
    rmdir(job->saved_work);
}

/* Whether a folder that is named after something else was this job's all the same. */
static bool holds_own_work(const struct job *job)
{
    const struct saved_solutions solutions = list_saved_solutions(job);
    if (solutions.own || solutions.foreign)
        return !solutions.foreign;
    const struct journal_count entries = count_entries(job);
    return entries.all && !entries.foreign;
}

/* Sets `saved_work` to such a folder beside that path, if there is one. */
static bool search_beside(struct job *job, const char *path)
{
    const struct final_path final = final_path_of(path);
    const char *before = job->saved_work;
    bool is_found = false;
    DIR *folder = opendir(folder_of_final_path(&final).text);
    for (const struct dirent *entry; folder && !is_found && (entry = readdir(folder));) {
        const char *suffix = strrchr(entry->d_name, '.');
        if (!suffix || strcmp(suffix, FOLDER_SUFFIX) != 0)
            continue;
        job->saved_work = xml_string(&job->xml, "%.*s%s", final.name, final.text, entry->d_name);
        is_found = holds_own_work(job);
    }
    if (folder)
        closedir(folder);
    if (!is_found)
        job->saved_work = before;
    return is_found;
}

/* The first output's folder, unless another's exists; none if there is no output. It lies beside the file
 * itself, as a link mostly leads to where there is room. */
static void choose_by_outputs(struct job *job)
{
    for (const struct task *task = job->tasks; task < end_of_tasks(job); task++) {
        if (!writes_file(task) || task->type->reuses_its_file)
            continue;
        const char *names[] = {xml_string(&job->xml, "%s" FOLDER_SUFFIX, final_path_of(task->file.path).text),
                               xml_string(&job->xml, "%s" FOLDER_SUFFIX, task->file.path)};
        for (int n = 0; n < COUNT_OF(names); n++) {
            const bool exists = !access(names[n], F_OK);
            if (exists || !job->saved_work) {
                job->saved_work = names[n];
                job->shares_saved_work = task->shares_file;
            }
            if (exists)
                return;
        }
    }
}

/* Jobs of one name often share a working directory, so a folder that is named after a job has the CRC of its
 * text. */
static void choose_folder(struct job *job, const char *report_path, bool resumes)
{
    const struct final_path report = final_path_of(report_path && !is_stream(report_path) ? report_path : "");
    choose_by_outputs(job);
    if (!job->saved_work)
        job->saved_work = xml_string(&job->xml, "%.*s%s-%08x" FOLDER_SUFFIX, report.name, report.text,
                                     basename(job->xml.path), job->xml.crc);
    if (resumes && access(job->saved_work, F_OK) && !search_beside(job, job->saved_work))
        search_beside(job, "");
    job->shares_saved_work |= job->setbacks.count > 0;
}

int find_saved_work(struct job *job, const char *report_path, bool resumes, struct comm *comm)
{
    char folder[PATH_MAX] = "";
    if (comm->rank == 0) {
        choose_folder(job, report_path, resumes);
        snprintf(folder, sizeof folder, "%s", job->saved_work);
    }
    comm_broadcast(comm, folder, sizeof folder);
    job->saved_work = xml_string(&job->xml, "%s", folder);
    return comm_agree(comm);
}
