#include "job/dialects/chroma_files.h"

#include "job/dialects/chroma_blockers.h"
#include "job/dialects/chroma_tags.h"
#include "job/dialects/chroma_task.h"
#include "job/dialects/new_task.h"
#include "job/tasks/erase.h"
#include "job/tasks/make_gauge.h"
#include "job/tasks/read.h"
#include "job/xml/xml_output.h"

#include <string.h>

/* One spelling for each object, as "/a/b/name". HDF5 passes over empty steps, and over ".". */
static const char *hdf5_name(const struct xml_input *in, const char *group, const char *object)
{
    const char *name = "";
    for (const char *rest = xml_string(in, "%s/%s", group, object); *rest; rest += strspn(rest, "/")) {
        const int length = (int)strcspn(rest, "/");
        const bool is_void = length == 0 || (length == 1 && *rest == '.');
        if (!is_void)
            name = xml_string(in, "%s/%.*s", name, length, rest);
        rest += length;
    }
    return *name ? name : "/";
}

/* A NERSC file holds links, so its tasks name no type. */
static const xmlNode *read_file(const struct xml_input *in, struct task *task)
{
    enum {
        PLAIN_LINKS,
        DOUBLE_LINKS,
        SINGLE_LINKS,
        PLAIN_PROPAGATOR,
        DOUBLE_PROPAGATOR,
        SINGLE_PROPAGATOR,
        PLAIN_FERMION,
        DOUBLE_FERMION,
        SINGLE_FERMION
    };
    static const char *const types[] = {[PLAIN_LINKS] = "Multi1dLatticeColorMatrix",
                                        [DOUBLE_LINKS] = "Multi1dLatticeColorMatrixD",
                                        [SINGLE_LINKS] = "Multi1dLatticeColorMatrixF",
                                        [PLAIN_PROPAGATOR] = "LatticePropagator",
                                        [DOUBLE_PROPAGATOR] = "LatticePropagatorD",
                                        [SINGLE_PROPAGATOR] = "LatticePropagatorF",
                                        [PLAIN_FERMION] = "LatticeFermion",
                                        [DOUBLE_FERMION] = "LatticeFermionD",
                                        [SINGLE_FERMION] = "LatticeFermionF",
                                        NULL};
    const xmlNode *file = xml_required(in, task->chroma_input, "File");
    const xmlNode *names =
        task->file.format == NERSC_FORMAT ? NULL : xml_required(in, task->chroma_input, "NamedObject");
    const int type = chroma_choice(in, xml_required(in, names, "object_type"), types);
    task->file.path = xml_text(in, xml_required(in, file, "file_name"));
    task->file.is_fermion = type == PLAIN_FERMION || type == DOUBLE_FERMION || type == SINGLE_FERMION;
    if (task->file.is_fermion && task->file.format != LIME_FORMAT)
        chroma_unsupported(in, names, "a LatticeFermion in HDF5");
    task->file.is_propagator = task->file.is_fermion || type == PLAIN_PROPAGATOR ||
                               type == DOUBLE_PROPAGATOR || type == SINGLE_PROPAGATOR;
    task->file.precision =
        type == SINGLE_LINKS || type == SINGLE_PROPAGATOR || type == SINGLE_FERMION ? SINGLE : DOUBLE;
    task->shares_file = task->file.format == HDF5_FORMAT;
    if (task->shares_file) {
        const xmlNode *group = chroma_optional(in, file, "path");
        task->file.dataset = hdf5_name(in, xml_text(in, group && group->children ? group : NULL),
                                       xml_text(in, xml_required(in, file, "obj_name")));
    }
    return file;
}

void read_chroma_read(struct job *job, struct task *task)
{
    const struct xml_input *in = &job->xml;
    const xmlNode *file = read_file(in, task);
    task->object = chroma_object_name(in, task, "object_id");
    if (task->file.is_propagator) {
        job_add(job, task, &(struct read_spec){0});
        return;
    }
    task->type = &make_gauge_type;
    xml_flag(in, chroma_optional(in, task->chroma_input, "any_links"), &task->file.admits_any_links);
    xml_flag(in, chroma_optional(in, file, "any_links"), &task->file.admits_any_links);
    job_add(job, task, &(struct gauge_spec){.origin = GAUGE_FILE});
}

/* <PropXML> may hold the record that a file lacks. */
void read_chroma_read_pairs(struct job *job, struct task *task)
{
    const struct xml_input *in = &job->xml;
    const xmlNode *parameters = chroma_parameters(in, task);
    const xmlNode *record = xml_optional(in, xml_optional(in, parameters, "PropXML"), "Propagator");
    if (record) {
        xmlNode *copy = xml_new_root("Propagator");
        xml_add_children(copy, record);
        char *text = xml_serialise(copy);
        task->record = text ? xml_string(in, "%s", text) : NULL;
        xmlFree(text);
        xml_discard(copy);
    }
    task->file.path = xml_text(in, xml_required(in, parameters, "InputFile"));
    task->file.is_propagator = true;
    chroma_read_xml_file(in, task);
    struct task source = *task;
    source.object = chroma_object_name(in, task, "source_id");
    job_add(job, &source, &(struct read_spec){.takes_source = true});
    task->continues = true;
    task->object = chroma_object_name(in, task, "prop_id");
    job_add(job, task, &(struct read_spec){0});
}

static void read_volume_format(const struct xml_input *in, const xmlNode *format, const struct task *task)
{
    if (xml_choice(in, format, NAMES("SINGLEFILE", "MULTIFILE", "PARTFILE"), 0))
        xml_log(in, format, LOG_INFO, "%s is written as a single file", task->file.path);
}

void read_chroma_write(struct job *job, struct task *task)
{
    const struct xml_input *in = &job->xml;
    const xmlNode *file = read_file(in, task);
    read_volume_format(in, task->file.format == LIME_FORMAT ? xml_required(in, file, "file_volfmt") : NULL,
                       task);
    task->operand_name[stored_operand(task)] = chroma_object_name(in, task, "object_id");
    job_add(job, task, NULL);
}

void read_chroma_write_pairs(struct job *job, struct task *task)
{
    const struct xml_input *in = &job->xml;
    const xmlNode *parameters = chroma_parameters(in, task);
    task->file.path = xml_text(in, xml_required(in, parameters, "OutputFile"));
    task->file.is_propagator = true;
    task->file.precision =
        xml_choice(in, xml_required(in, parameters, "Precision"), NAMES("double", "single"), DOUBLE);
    read_volume_format(in, xml_required(in, parameters, "OutputVolfmt"), task);
    task->operand_name[FIRST] = chroma_object_name(in, task, "prop_id");
    chroma_read_xml_file(in, task);
    job_add(job, task, NULL);
}

void read_chroma_erase(struct job *job, struct task *task)
{
    task->object = chroma_object_name(&job->xml, task, "object_id");
    job_add(job, task, NULL);
}

void read_chroma_write_and_erase(struct job *job, struct task *task)
{
    struct task erase = task_of(&erase_type, task->node);
    erase.chroma_input = task->chroma_input;
    read_chroma_write(job, task);
    read_chroma_erase(job, &erase);
}
