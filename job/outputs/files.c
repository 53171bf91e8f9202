#include "job/outputs/files.h"

#include "io/field_inspection.h"
#include "io/hdf5/h5_output.h"
#include "io/hdf5/hdf5_field.h"
#include "job/outputs/paths.h"
#include "job/report/report_file.h"

#include <libxml/hash.h>
#include <stdlib.h>
#include <string.h>

static bool is_file(const char *path, const struct file_identity *file)
{
    return path && !strcmp(file_identity_of(path).text, file->text);
}

bool finds_its_file(const struct task *task)
{
    return task->type->reuses_its_file && has_contents(task->file.path);
}

static const char *use_by(const struct task *task)
{
    if (!reads_file(task))
        return "another output of the job";
    return task->type->result == LINKS_OBJECT ? "the gauge file" : "an input of the job";
}

static const char *loss_to_report(const struct job *job, const char *path)
{
    const struct file_identity report = file_identity_of(path);
    if (is_file(job->xml.path, &report))
        return "the job itself";
    for (const struct task *task = job->tasks; task < end_of_tasks(job); task++)
        if (is_file(task->file.path, &report) || is_file(task->xml_file, &report))
            return use_by(task);
    const enum earlier_file found = earlier_file_at(path);
    if (found != OTHER_FILE && found != TASK_REPORT)
        return NULL;
    return is_field_file(path) ? "a gauge field or a propagator, or a spectrum"
                               : "a file that is no job's report";
}

int check_report_path(const struct job *job, const char *report_path, struct comm *comm)
{
    if (comm->rank == 0) {
        const char *loss = loss_to_report(job, report_path);
        const char *obstacle = is_stream(report_path) ? NULL : obstacle_to_writing(report_path);
        if (loss)
            status_fail(comm->status, BAD_INPUT, "the report %s would replace %s", report_path, loss);
        else if (obstacle)
            status_fail(comm->status, BAD_INPUT, "cannot write the report %s: %s", report_path, obstacle);
    }
    return comm_agree(comm);
}

/* The first task to use each file, and each object within a file, by identity and the object's name. */
struct ledger {
    struct job *job;
    xmlHashTable *users;
    enum existing_outputs existing;
};

/* What rank 0 finds out about a task's file. */
struct finding {
    int writer; /* the earlier task that writes what this one reads; else 0, which never writes */
    bool extends;
};

/* Enters the task unless there is an earlier user, which it returns. `name` is NULL for the whole file. */
static const struct task *enter(struct ledger *ledger, const struct task *task, const char *path,
                                const char *name)
{
    const struct file_identity file = file_identity_of(path);
    const struct task *earlier = xmlHashLookup2(ledger->users, BAD_CAST file.text, BAD_CAST name);
    if (!earlier && xmlHashAddEntry2(ledger->users, BAD_CAST file.text, BAD_CAST name, (void *)task))
        status_fail(ledger->job->xml.status, MACHINE_FAILED, "out of host memory for the job's files");
    return earlier;
}

/* Whether a task may read what an earlier one writes. */
static bool may_read_back(const struct job *job, const struct task *reader, const struct task *writer)
{
    const bool agree_on_hdf5 = (writer->file.format == HDF5_FORMAT) == (reader->file.format == HDF5_FORMAT);
    return job->is_chroma && writer->type->stores_operand && agree_on_hdf5 &&
           writer->file.is_propagator == reader->file.is_propagator &&
           writer->file.is_fermion == reader->file.is_fermion;
}

static void check_input(struct ledger *ledger, const struct task *task, struct finding *finding)
{
    const struct job *job = ledger->job;
    const struct task *writer = enter(ledger, task, task->file.path, NULL);
    if (writer && writer->shares_file && task->shares_file)
        writer = enter(ledger, task, task->file.path, task->file.dataset);
    if (!writer || reads_file(writer))
        return;
    if (!may_read_back(job, task, writer))
        xml_fail(&job->xml, writer->node, "the output %s would replace %s", task->file.path, use_by(task));
    finding->writer = (int)(writer - job->tasks);
}

/* What holds for all outputs. `clash` is an earlier task that uses the same place, or NULL. Only Chroma
 * replaces files without asking. */
static int check_place(const struct ledger *ledger, const struct task *task, const char *path,
                       const struct task *clash)
{
    const struct xml_input *in = &ledger->job->xml;
    if (clash)
        return xml_fail(in, task->node, "the output %s would replace %s%s", path, use_by(clash),
                        clash->node == task->node ? "; put {cfg}, {mass} or {source} into its name" : "");
    if (is_same_file(path, in->path))
        return xml_fail(in, task->node, "the output %s would replace the job itself", path);
    if (finds_its_file(task))
        return in->status->code;
    const char *obstacle = ledger->existing == WRITE_NOTHING ? NULL : obstacle_to_writing(path);
    if (obstacle)
        return xml_fail(in, task->node, "cannot write %s: %s", path, obstacle);
    if (!ledger->job->is_chroma && ledger->existing == REFUSE_EXISTING && has_contents(path))
        return xml_fail(in, task->node, "%s exists; --overwrite replaces it, and --resume keeps it", path);
    return in->status->code;
}

static void check_task_report(struct ledger *ledger, const struct task *task)
{
    const struct xml_input *in = &ledger->job->xml;
    const char *path = task->xml_file;
    if (check_place(ledger, task, path, enter(ledger, task, path, NULL)))
        return;
    const enum earlier_file found = earlier_file_at(path);
    if (is_field_file(path))
        xml_fail(in, task->node, "the output %s would replace a gauge field or a propagator", path);
    else if (ledger->existing != WRITE_NOTHING && found != NO_EARLIER_FILE && found != TASK_REPORT)
        xml_fail(in, task->node, "the output %s would replace a file that is no task's report", path);
}

/* For an output that shares an HDF5 file which exists. lalibe adds to such a file, and a short job does if it
 * keeps what is there. Returns whether this one does. */
static bool check_addition(const struct ledger *ledger, const struct task *task)
{
    const struct job *job = ledger->job;
    const struct xml_input *in = &job->xml;
    const char *path = task->file.path;
    const bool keeps = ledger->existing == KEEP_EXISTING || ledger->existing == WRITE_NOTHING;
    if (ledger->existing != WRITE_NOTHING && h5_is_in_use(path, WRITING)) {
        xml_fail(in, task->node, "cannot add to %s: another program has it open for writing", path);
    } else if (job->is_chroma && !keeps && hdf5_holds(&task->file, in->status)) {
        xml_fail(in, task->node, "%s holds \"%s\" already", path, task->file.dataset);
    } else if (in->status->code) { /* HDF5 could not look into it */
        status_locate(in->status, "%s", path);
        xml_blame(in, task->node);
    }
    return job->is_chroma || (keeps && hdf5_opens(path));
}

static void check_output(struct ledger *ledger, const struct task *task, struct finding *finding)
{
    const char *path = task->file.path;
    const struct task *earlier = enter(ledger, task, path, NULL);
    const bool shares = task->shares_file && (!earlier || earlier->shares_file);
    const struct task *clash = shares ? enter(ledger, task, path, task->file.dataset) : earlier;
    if (check_place(ledger, task, path, clash) || !shares)
        return;
    const bool extends_old_file = has_contents(path) && check_addition(ledger, task);
    finding->extends = earlier || extends_old_file;
}

int check_files(struct job *job, enum existing_outputs existing, struct comm *comm)
{
    struct ledger ledger = {.job = job, .users = xmlHashCreate(0), .existing = existing};
    struct finding *findings = allocate_handle(comm->status, job->task_count * sizeof *findings);
    for (int n = 0; comm->rank == 0 && n < job->task_count && !comm->status->code; n++) {
        const struct task *task = &job->tasks[n];
        if (reads_file(task))
            check_input(&ledger, task, &findings[n]);
        else if (writes_file(task))
            check_output(&ledger, task, &findings[n]);
        if (task->xml_file && !task->continues)
            check_task_report(&ledger, task);
    }
    if (!comm_agree(comm))
        comm_broadcast(comm, findings, job->task_count * sizeof *findings);
    for (int n = 0; n < job->task_count && !comm->status->code; n++) {
        job->tasks[n].file.extends = findings[n].extends;
        job->tasks[n].writer = findings[n].writer ? &job->tasks[findings[n].writer] : NULL;
    }
    free(findings);
    xmlHashFree(ledger.users, NULL);
    return comm->status->code;
}

/* Two spellings of one path only cost a copy. */
void find_sequels(struct job *job)
{
    xmlHashTable *written_later = xmlHashCreate(0);
    for (int n = job->task_count - 1; n >= 0; n--) {
        struct task *task = &job->tasks[n];
        if (!writes_file(task) || !task->shares_file || task->is_stored)
            continue;
        task->file.has_sequel = xmlHashLookup(written_later, BAD_CAST task->file.path);
        if (xmlHashUpdateEntry(written_later, BAD_CAST task->file.path, task, NULL))
            status_fail(job->xml.status, MACHINE_FAILED, "out of host memory for the job's files");
    }
    xmlHashFree(written_later, NULL);
}
