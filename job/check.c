#include "job/check.h"

#include <errno.h>
#include <libgen.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static char *folder_of(char copy[PATH_MAX], const char *path)
{
    snprintf(copy, PATH_MAX, "%s", path);
    return dirname(copy);
}

static bool same_existing_file(const char *a, const char *b)
{
    struct stat one, other;
    return !stat(a, &one) && !stat(b, &other) && one.st_dev == other.st_dev && one.st_ino == other.st_ino;
}

/* Neither need exist. */
static bool same_file(const char *a, const char *b)
{
    const char *name_a = strrchr(a, '/') ? strrchr(a, '/') + 1 : a,
               *name_b = strrchr(b, '/') ? strrchr(b, '/') + 1 : b;
    return same_existing_file(a, b) ||
           (!strcmp(name_a, name_b) &&
            same_existing_file(folder_of((char[PATH_MAX]){0}, a), folder_of((char[PATH_MAX]){0}, b)));
}

const char *obstacle_to_writing(const char *path)
{
    struct stat facts;
    if (!stat(path, &facts) && !S_ISREG(facts.st_mode))
        return "it is not a regular file";
    if (!*path || path[strlen(path) - 1] == '/')
        return "it names no file";
    if (stat(path, &facts) && errno != ENOENT)
        return strerror(errno);
    if (access(folder_of((char[PATH_MAX]){0}, path), W_OK | X_OK))
        return errno == ENOENT ? "its folder does not exist" : strerror(errno);
    return NULL;
}

/* What else the job uses the file for, among its inputs and the outputs of its first `tasks` tasks; or NULL.
 */
static const char *other_use(const struct job *job, const char *path, int tasks)
{
    if (job->xml.path && same_file(path, job->xml.path))
        return "the job itself";
    if (job->gauge.path && same_file(path, job->gauge.path))
        return "the gauge file";
    for (int n = 0; n < tasks; n++)
        if (job->tasks[n].output.path && same_file(path, job->tasks[n].output.path))
            return "another output of the job";
    return NULL;
}

int check_report_path(const struct job *job, const char *report_path, struct comm *comm)
{
    struct stat facts;
    if (comm->rank == 0) {
        const char *use = other_use(job, report_path, job->task_count);
        const bool is_stream =
            !stat(report_path, &facts) && (S_ISCHR(facts.st_mode) || S_ISFIFO(facts.st_mode));
        const char *obstacle = is_stream ? NULL : obstacle_to_writing(report_path);
        if (use)
            status_fail(comm->status, BAD_INPUT, "the report %s would replace %s", report_path, use);
        else if (obstacle)
            status_fail(comm->status, BAD_INPUT, "cannot write the report %s: %s", report_path, obstacle);
    }
    return comm_agree(comm);
}

static void check_output(const struct job *job, int n, bool overwrite)
{
    const struct task *task = &job->tasks[n];
    const char *path = task->output.path, *use = other_use(job, path, n),
               *obstacle = obstacle_to_writing(path);
    if (use)
        xml_fail(&job->xml, task->node, "the output %s would replace %s", path, use);
    else if (obstacle)
        xml_fail(&job->xml, task->node, "cannot write %s: %s", path, obstacle);
    else if (!overwrite && !job->is_chroma && !access(path, F_OK))
        xml_fail(&job->xml, task->node, "%s exists; --overwrite replaces it", path);
}

/* The latest of the first `count` tasks to make or erase an object. */
static const struct task *last_word_on(const struct job *job, const char *name, int count)
{
    while (count--)
        if (job->tasks[count].kind != WRITE && !strcmp(job->tasks[count].object, name))
            return &job->tasks[count];
    return NULL;
}

static bool exists(const struct job *job, const char *name, int count)
{
    const struct task *last = last_word_on(job, name, count);
    return last ? last->kind != ERASE : !strcmp(name, GAUGE_OBJECT);
}

static void check_names(struct job *job, int n)
{
    const struct xml_input *in = &job->xml;
    struct task *task = &job->tasks[n];
    const bool makes = task->kind == MAKE_SOURCE || task->kind == SOLVE;
    const char *used = makes ? task->input : task->object;
    if (makes && exists(job, task->object, n))
        xml_fail(in, task->node, "the object \"%s\" exists already", task->object);
    if (makes && (!exists(job, GAUGE_OBJECT, n) || last_word_on(job, GAUGE_OBJECT, n)))
        xml_fail(in, task->node, "the gauge field has been erased");
    if (!used)
        return;
    task->maker = last_word_on(job, used, n);
    if (!exists(job, used, n))
        xml_fail(in, task->node, "there is no object \"%s\" at this point", used);
    if (task->kind == SOLVE && (!task->maker || task->maker->kind != MAKE_SOURCE))
        xml_fail(in, task->node, "the object \"%s\" is not a source", used);
    if (task->kind == WRITE && task->writes_gauge != !task->maker)
        xml_fail(in, task->node, "the object \"%s\" is not of the type that is to be written", used);
}

int job_check(struct job *job, const int lattice[4], bool overwrite, struct comm *comm)
{
    for (int n = 0; n < job->task_count && !comm->status->code; n++) {
        const struct task *task = &job->tasks[n];
        check_names(job, n);
        for (int mu = 0; task->kind == MAKE_SOURCE && mu < 4; mu++)
            if (task->source.at[mu] < 0 || task->source.at[mu] >= lattice[mu])
                xml_fail(
                    &job->xml, task->source.node,
                    "the source at %d %d %d %d is off the lattice %d %d %d %d, whose coordinates start at 0",
                    XYZT(task->source.at), XYZT(lattice));
        if (task->kind == WRITE && comm->rank == 0)
            check_output(job, n, overwrite);
    }
    return comm_agree(comm);
}
