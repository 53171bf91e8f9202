#include "job/plan/records.h"

#include <stdio.h>

xmlNode *new_record(const char *name)
{
    xmlNode *root = xml_new_root(name);
    xml_add_text(root, "version", "1");
    return root;
}

char *record_text(xmlNode *root)
{
    char *text = xml_serialise(root);
    xml_discard(root);
    return text;
}

const char *keep_record(const struct job *job, char *text)
{
    if (!text)
        status_fail(job->xml.status, MACHINE_FAILED, "out of host memory for a record");
    const char *copy = xml_string(&job->xml, "%s", text ? text : "");
    xmlFree(text);
    return copy;
}

void set_record_on_links(const struct job *job, struct task *task, xmlNode *root)
{
    task->record = keep_record(job, record_text(root));
    task->config = named_links(task)->record;
    task->origin = task->operand[LINKS]->origin;
}

static xmlNode *child_of(xmlNode *parent, const char *name)
{
    xmlNode *child = xmlFirstElementChild(parent);
    while (child && !xml_is(child, name))
        child = xmlNextElementSibling(child);
    return child;
}

/* `links` is the root of a gauge field's record, or NULL. Smeared links hold the record of those before. */
static void add_earlier_smearings(xmlNode *group, xmlNode *links)
{
    xmlNode *list = xml_add(group, "SmearedLinks");
    for (; links && xml_is(links, "LinkSmear"); links = xmlFirstElementChild(child_of(links, "Config_info")))
        xml_add_copy(list, child_of(links, "LinkSmearing"));
}

void add_smeared_links(xmlNode *group, const struct task *task)
{
    xmlNode *links = xml_parse(named_links(task)->record);
    add_earlier_smearings(group, links);
    xml_discard(links);
}

static bool is_own_solver(xmlNode *solver)
{
    xmlChar *type = xmlNodeGetContent(child_of(solver, "invType"));
    const bool is_own = xmlStrEqual(type, BAD_CAST RECORDED_SOLVER_TYPE);
    xmlFree(type);
    return is_own;
}

/* A file may lack SmearedLinks. Its Config_info then tells of the links of its last step: of any smeared
 * source, and of a solve that was Quiver's. */
static void complete_last_step(xmlNode *record)
{
    xmlNode *source = child_of(child_of(record, "PropSource"), "Source");
    xmlNode *solver = child_of(child_of(record, "ForwardProp"), "InvertParam");
    xmlNode *links = xmlFirstElementChild(child_of(record, "Config_info"));
    xmlNode *step = NULL;
    if (is_own_solver(solver))
        step = solver;
    else if (!solver && child_of(source, "SmearingParam"))
        step = source;
    if (step && links && !child_of(step, "SmearedLinks"))
        add_earlier_smearings(step, links);
}

void inherit_group(xmlNode *root, const char *record, const char *name)
{
    xmlNode *older = xml_parse(record);
    complete_last_step(older);
    const xmlNode *group = child_of(older, name);
    if (group)
        xml_add_copy(root, group);
    else
        xml_add(root, name);
    xml_discard(older);
}

char *source_record(const char *record)
{
    xmlNode *root = new_record("MakeSource"), *older = xml_parse(record);
    xml_add_copy(root, child_of(older, "PropSource"));
    xml_add_copy(root, child_of(older, "Config_info"));
    xml_discard(older);
    return record_text(root);
}

/* As attributes, since Chroma takes the one element within Config_info for the gauge file's record. */
static void add_measurements(xmlNode *config, const struct field_identity *field)
{
    char plaquette[32];
    snprintf(plaquette, sizeof plaquette, "%.9g", field->plaquette);
    if (field->lattice) {
        char lattice[64];
        snprintf(lattice, sizeof lattice, "%d %d %d %d", XYZT(field->lattice));
        xmlNewProp(config, BAD_CAST "lattice", BAD_CAST lattice);
    }
    xmlNewProp(config, BAD_CAST "plaquette", BAD_CAST plaquette);
    xmlNewProp(config, BAD_CAST "fingerprint", BAD_CAST field->fingerprint);
}

char *whole_record(const struct task *maker)
{
    if (!maker->config)
        return (char *)xmlCharStrdup(maker->record);
    xmlNode *root = xml_parse(maker->record);
    xml_add_document(root, "Config_info", maker->config);
    if (root && maker->origin->identity.fingerprint)
        add_measurements(child_of(root, "Config_info"), &maker->origin->identity);
    return record_text(root);
}
