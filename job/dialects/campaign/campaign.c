#include "job/dialects/campaign/campaign.h"

#include "job/dialects/short_staggered.h"
#include "job/tasks/read.h"
#include "job/tasks/write.h"

#include <string.h>

const xmlNode *element_from(const xmlNode *node, const char *name)
{
    while (node && !(node->type == XML_ELEMENT_NODE && xml_is(node, name)))
        node = node->next;
    return node;
}

const char *campaign_unique_name(struct campaign *campaign, const char *what, const xmlNode *element,
                                 const char *otherwise)
{
    const struct xml_input *in = &campaign->job->xml;
    const xmlNode *given = xml_attribute(element, "name");
    const char *name = given ? xml_text(in, given) : otherwise;
    const xmlChar *kind = BAD_CAST what;
    const xmlNode *owner = xmlHashLookup2(campaign->names, kind, BAD_CAST name);
    if (strchr(name, '/') || strspn(name, ".") == strlen(name))
        xml_fail(in, element, "the name \"%s\" cannot be part of a file's name", name);
    else if (owner && (owner != element || xml_is(element, "gauge")))
        xml_fail(in, element, "a second <%s> is called \"%s\"; give each its own name", element->name, name);
    else if (!owner && xmlHashAddEntry2(campaign->names, kind, BAD_CAST name, (void *)element))
        status_fail(in->status, MACHINE_FAILED, "out of host memory for the job's names");
    return name;
}

const char *campaign_name(struct campaign *campaign, enum label label, const xmlNode *element,
                          const char *otherwise)
{
    return campaign_unique_name(campaign, NAMES(LABEL_NAMES)[label], element, otherwise);
}

void campaign_set_quarks(struct campaign *campaign, enum quark_kind quarks)
{
    campaign->job->quarks = quarks;
    campaign->knows_quarks = true;
    if (quarks == OF_COLOUR_VECTORS)
        refuse_what_needs_spinors(&campaign->job->xml, campaign->root);
}

void campaign_add(const struct campaign *campaign, struct task *task, const void *parameters)
{
    memcpy(task->label, campaign->label, sizeof task->label);
    job_add(campaign->job, task, parameters);
}

const char *campaign_file(const struct campaign *c, const xmlNode *attribute)
{
    const struct xml_input *in = &c->job->xml;
    const char *name = "", *rest = xml_text(in, attribute);
    for (const char *open = strchr(rest, '{'); open && strchr(open, '}'); open = strchr(rest, '{')) {
        const char *close = strchr(open, '}');
        const char *word = xml_string(in, "%.*s", (int)(close - open - 1), open + 1);
        const char *label = c->label[xml_choice_of(in, attribute, word, NAMES(LABEL_NAMES), CFG_LABEL)];
        if (!label)
            xml_fail(in, attribute, "{%s} has no value in %s", word, attribute->name);
        name = xml_string(in, "%s%.*s%s", name, (int)(open - rest), rest, label ? label : "");
        rest = close + 1;
    }
    return xml_string(in, "%s%s", name, rest);
}

static bool holds_links(enum output_kind kind)
{
    return kind == LINKS_OUTPUT || kind == FLOWED_OUTPUT;
}

static enum file_format format_of(const struct xml_input *in, const xmlNode *element, const char *path,
                                  enum output_kind kind)
{
    static const char *const names[] = {[LIME_FORMAT] = "lime",
                                        [HDF5_FORMAT] = "hdf5",
                                        [NERSC_FORMAT] = "nersc",
                                        [USQCD_FORMAT] = "usqcd",
                                        NULL};
    const int format = xml_choice(in, xml_attribute(element, "format"), names, format_by_suffix(path));
    if (format == UNKNOWN_FORMAT) {
        xml_fail(in, element, "\"%s\" ends in none of .lime, .h5 and .hdf5, so it needs a format", path);
        return LIME_FORMAT;
    }
    if (format == NERSC_FORMAT && !holds_links(kind))
        xml_fail(in, element, "the format nersc is for links only");
    if (format == USQCD_FORMAT && kind != PROPAGATOR_OUTPUT)
        xml_fail(in, element, "the format usqcd is for a propagator only");
    return format;
}

void campaign_add_outputs(const struct campaign *c, enum output_kind kind, const char *object)
{
    const struct xml_input *in = &c->job->xml;
    FOR_EACH(element, c->root, "output") {
        const xmlNode *name = xml_attribute(element, NAMES(OUTPUT_NAMES)[kind]);
        if (!name)
            continue;
        struct task task = task_of(&write_type, element);
        task.file.path = campaign_file(c, name);
        task.file.is_propagator = !holds_links(kind);
        task.file.format = format_of(in, element, task.file.path, kind);
        task.file.precision =
            xml_choice(in, xml_attribute(element, "precision"), NAMES("double", "single"), DOUBLE);
        task.operand_name[stored_operand(&task)] = object;
        campaign_add(c, &task, NULL);
    }
}

struct task reading_task(const struct campaign *c, const xmlNode *element, const char *object)
{
    const struct xml_input *in = &c->job->xml;
    const xmlNode *dataset = xml_attribute(element, "dataset");
    struct task task = task_of(&read_type, element);
    task.object = object;
    task.file.path = campaign_file(c, xml_required_attribute(in, element, "file"));
    task.file.is_propagator = true;
    task.file.dataset = dataset ? xml_text(in, dataset) : NULL;
    return task;
}

const char *object_of_mass(const struct campaign *c, const char *kind, int mass)
{
    return xml_string(&c->job->xml, "%s %s", kind, c->masses.name[mass]);
}
