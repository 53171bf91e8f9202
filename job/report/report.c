#include "job/report/report.h"

#include "job/outputs/saved_work.h"
#include "job/plan/digest.h"
#include "job/plan/doubts.h"
#include "job/xml/xml_memory.h"
#include "job/xml/xml_output.h"

#include <inttypes.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define REPORT_VERSION "1"

/* The elements within `holder`, which is discarded, as lines at that depth. */
static xmlBuffer *lines_of(xmlNode *holder, int depth)
{
    xmlBuffer *buffer = xmlBufferCreate();
    xmlBufferSetAllocationScheme(buffer, XML_BUFFER_ALLOC_DOUBLEIT);
    for (xmlNode *node = xmlFirstElementChild(holder); node && buffer; node = xmlNextElementSibling(node)) {
        xmlBufferAdd(buffer, BAD_CAST "    ", 2 * depth);
        xmlNodeDump(buffer, node->doc, node, depth, 1);
        xmlBufferCCat(buffer, "\n");
    }
    xml_discard(holder);
    return buffer;
}

static void put(const struct report *report, xmlNode *holder, int depth)
{
    xmlBuffer *lines = lines_of(holder, depth);
    if (lines)
        xmlBufferDump(report->file, lines);
    fflush(report->file);
    xmlBufferFree(lines);
}

static xmlNode *new_holder(const struct report *report)
{
    return report->file ? xml_new_root("holder") : NULL;
}

void report_open(struct report *report, const char *path, const struct job *job, struct status *status)
{
    const xmlNode *input = xmlDocGetRootElement(job->xml.document);
    report->root_name = job->is_chroma ? (const char *)input->name : "invert";
    report->found = earlier_file_at(path);
    report->file = report_file_open(&report->staged, path, status);
    if (!report->file)
        return;
    xmlNode *holder = new_holder(report);
    fprintf(report->file, "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<%s>\n", report->root_name);
    xml_add_copy(xml_add(holder, "Input"), input);
    put(report, holder, 1);
}

static void add_program(xmlNode *group, const qv_context_info *info)
{
    xmlNode *version = xml_add(group, "code_version");
    xml_add_text(version, "quiver", "%s", qv_version());
    xml_add_text(version, "format_version", REPORT_VERSION);
    xml_add_text(version, "basePrecision", "64");
    char date[64];
    const time_t now = time(NULL);
    strftime(date, sizeof date, "%d %b %y %H:%M:%S UTC", gmtime_r(&now, &(struct tm){0}));
    xml_add_text(group, "run_date", "%s", date);

    int lattice[4];
    for (int mu = 0; mu < 4; mu++)
        lattice[mu] = info->grid[mu] * info->local[mu];
    xmlNode *geometry = xml_add(group, "Setgeom");
    xml_add_text(geometry, "latt_size", "%d %d %d %d", XYZT(lattice));
    xml_add_text(geometry, "logical_size", "%d %d %d %d", XYZT(info->grid));
    xml_add_text(geometry, "subgrid_size", "%d %d %d %d", XYZT(info->local));
    xml_add_text(geometry, "total_volume", "%lld", (long long)box_volume(lattice));
    xml_add_text(geometry, "subgrid_volume", "%lld", (long long)box_volume(info->local));
    xml_add_text(group, "nodes", "%d", info->nodes);
    xml_add_text(group, "target", "%s", info->target);
    xml_add_text(group, "threads", "%d", info->threads);
}

/* As four digits of 12 bits, the lowest first. */
static void add_seed(xmlNode *list, uint64_t seed)
{
    for (int shift = 0; shift < 48; shift += 12)
        xml_add_text(list, "elem", "%d", (int)(seed >> shift & 4095));
}

void report_setting(struct report *report, const struct job *job, const qv_context_info *info,
                    const struct gauge_facts *facts)
{
    if (!report->file)
        return;
    xmlNode *holder = new_holder(report);
    add_program(xml_add(holder, "ProgramInfo"), info);
    if (job->is_chroma)
        add_seed(xml_add(xml_add(holder, "RNG"), "Seed"), job->chroma_seed);
    if (facts)
        report_gauge(holder, job->tasks->record, "Observables", facts);
    put(report, holder, 1);
    fputs("  <InlineObservables>\n", report->file);
    report->lists_tasks = true;
}

static void write_own_file(const xmlNode *entry, const char *path, struct status *status)
{
    struct staged_file staged;
    char *text = xml_serialise(entry);
    FILE *file = text ? report_file_open(&staged, path, status) : NULL;
    if (file) {
        fputs(text, file);
        report_file_close(file, &staged, status);
    }
    xmlFree(text);
}

/* The journal pays once a solve or a slow task is done and more is to come. Without it a resumed job only has
 * more to do. */
static void keep_journal(struct report *report, const struct job *job, const struct task *task)
{
    const bool pays =
        (task->type->is_costly && job->solve_count > 1) || (task->type->is_slow && job->field_count > 1);
    if (report->journal || !pays || task->is_verified)
        return;
    make_saved_work_folder(job);
    report->journal = fopen(journal_path(job).text, "a");
}

static void settle_entry(struct report *report, const struct task *last)
{
    journal_settle(&report->earlier, digest_of_entry(last));
    journal_settle(&report->earlier, former_digest_of_entry(last));
}

/* Moves the entry into a file of its own, and leaves a pointer to that in `elem`. */
static void divert_entry(const struct report *report, xmlNode *elem, const char *path, struct status *status)
{
    xmlNode *pointer = xml_add(elem, (const char *)report->entry->name);
    xml_add_text(pointer, "update_no", "0");
    xml_add_text(pointer, "xml_file", "%s", path);
    write_own_file(report->entry, path, status);
}

/* Writes an entry with the mark that lets a resumed job keep it. `holder` is discarded. */
static void put_finished(struct report *report, const struct job *job, const struct task *task,
                         xmlNode *holder, struct status *status)
{
    xmlBuffer *lines = lines_of(holder, 2);
    keep_journal(report, job, task);
    report->has_news |= !trusted_entry(&report->earlier, task).start;
    settle_entry(report, task);
    if (!xml_memory_check(status)) {
        const char *text = (const char *)xmlBufferContent(lines);
        journal_put(report->file, digest_of_entry(task), text);
        if (report->journal)
            journal_put(report->journal, digest_of_entry(task), text);
    }
    xmlBufferFree(lines);
}

void report_end_task(struct report *report, const struct job *job, const struct task *task,
                     struct status *status)
{
    if (!report->entry || (!status->code && !ends_entry(job, task)))
        return;
    const bool has_run = !task->is_skipped && !job->is_verified;
    xmlNode *holder = new_holder(report), *elem = xml_add(holder, "elem");
    if (has_run && !status->code && task->xml_file)
        divert_entry(report, elem, task->xml_file, status);
    else
        xml_add_copy(elem, report->entry);
    xml_discard(report->entry);
    report->entry = NULL;
    if (has_run && !status->code)
        put_finished(report, job, task, holder, status);
    else
        put(report, holder, 2);
}

void report_skipped_task(struct report *report, const struct job *job, const struct task *task)
{
    if (!report->lists_tasks || job->is_verified || !ends_entry(job, task))
        return;
    const struct span earlier = trusted_entry(&report->earlier, task);
    if (earlier.start) {
        settle_entry(report, task);
        fwrite(earlier.start, 1, earlier.size, report->file);
        return;
    }
    xml_add_text(report_task(report, task), "Skipped", "an earlier run has done this");
    report_end_task(report, job, task, &(struct status){0});
}

xmlNode *report_task(struct report *report, const struct task *task)
{
    if (task->continues)
        return report->entry;
    if (!report->lists_tasks || task->is_implied)
        return NULL;
    xmlNode *entry = report->entry = xml_new_root(task->entry_name ? task->entry_name : task->type->name);
    const char *object = task->type->stores_operand ? task->operand_name[stored_operand(task)] : task->object;
    xml_add_text(entry, "update_no", "0");
    for (enum label n = 0; n < LABELS; n++)
        if (task->label[n])
            xml_add_text(entry, NAMES(LABEL_NAMES)[n], "%s", task->label[n]);
    if (task->chroma_input && object)
        xml_add_text(entry, "object_id", "%s", object);
    if (task->file.path)
        xml_add_text(entry, "file_name", "%s", task->file.path);
    if (task->chroma_input && task->type->echoes_input)
        xml_add_children(xml_add(entry, "Input"), task->chroma_input);
    return entry;
}

static void end_task_list(struct report *report)
{
    if (report->has_ended_tasks)
        return;
    report->has_ended_tasks = true;
    if (report->lists_tasks)
        fputs("  </InlineObservables>\n", report->file);
    if (!report->drops_earlier && journal_put_unsettled(NULL, &report->earlier)) {
        fputs("  <EarlierResults>\n", report->file);
        journal_put_unsettled(report->file, &report->earlier);
        fputs("  </EarlierResults>\n", report->file);
    }
}

void report_device(struct report *report, const char *name, const struct gpu_counts *counts)
{
    if (!report->file)
        return;
    end_task_list(report);
    xmlNode *holder = new_holder(report), *group = xml_add(holder, "Device");
    xml_add_text(group, "name", "%s", name);
    xml_add_text(group, "launches", "%" PRId64, counts->launches);
    xml_add_text(group, "host_waits", "%" PRId64, counts->host_waits);
    xml_add_text(group, "bytes_to_device", "%" PRId64, counts->bytes_to_device);
    xml_add_text(group, "bytes_to_host", "%" PRId64, counts->bytes_to_host);
    put(report, holder, 1);
}

/* Whether the earlier report tells of a success, and no journal has entries that it lacks. */
static bool was_complete(const struct report *report)
{
    static const char success[] = "<reason>success</reason>";
    const struct span *text = report->earlier.files;
    return report->earlier.file_count == 1 && memmem(text->start, text->size, success, strlen(success));
}

static bool leaves_earlier_report(const struct report *report, const struct status *status)
{
    if (report->found == NO_EARLIER_FILE || report->has_work)
        return false;
    if (status->code)
        return true;
    const bool has_dropped_entries = journal_put_unsettled(NULL, &report->earlier) > 0;
    return report->is_resumed && !report->has_news && !has_dropped_entries && was_complete(report);
}

static const char *reason_for(int code, qv_verdict verdict)
{
    static const char *const reasons[] = {[SUCCESS] = "success",
                                          [MACHINE_FAILED] = "machine-failed",
                                          [BAD_INPUT] = "bad-input",
                                          [NOT_CONVERGED] = "residual",
                                          [CANCELLED] = "stopped"};
    if (code == NOT_CONVERGED && verdict)
        return verdict == QV_STALLED ? "stalled" : "iteration-limit";
    return reasons[code];
}

void report_close(struct report *report, const struct timers *timers, qv_verdict verdict,
                  struct status *status)
{
    if (report->journal)
        fclose(report->journal);
    if (report->file && leaves_earlier_report(report, status)) {
        status_log(status, LOG_INFO, "%s stays as it is, since this run did no work", report->staged.path);
        report_abandon(report);
    }
    if (!report->file)
        return;
    end_task_list(report);
    xmlNode *holder = new_holder(report), *times = xml_add(holder, "Timers"),
            *outcome = xml_add(holder, "Outcome");
    for (enum phase phase = 0; phase < PHASES; phase++)
        xml_add_text(times, phase_name(phase), "%.6f", timers->seconds[phase]);
    xml_add_text(times, "wall", "%.6f", timers->switched - timers->began);
    xml_add_text(outcome, "status", "%d", status->code);
    xml_add_text(outcome, "reason", "%s", reason_for(status->code, verdict));
    xml_add_text(outcome, "message", "%s", status->message);
    put(report, holder, 1);
    fprintf(report->file, "</%s>\n", report->root_name);
    report_file_close(report->file, &report->staged, status);
}

void report_abandon(struct report *report)
{
    if (!report->file || !report->staged.temporary[0])
        return;
    fclose(report->file);
    unlink(report->staged.temporary);
    report->file = NULL;
}
