#include "job/tasks/profile.h"

#include "job/plan/records.h"
#include "job/tasks/smear_links.h"

#include <string.h>

bool is_boosted(const struct task *task)
{
    const struct source *source = task->parameters;
    return is_moving(source->smearing.boost);
}

bool is_displaced(const struct task *task)
{
    const struct source *source = task->parameters;
    return source->displacement.length != 0;
}

bool is_fermion(const struct task *maker)
{
    while (maker && !maker->file.is_fermion && maker->provenance.source.profile != ZN_NOISE)
        maker = maker->operand[FIRST];
    return maker != NULL;
}

/* A boosted one gets a name that Chroma will not mistake for its own. */
static void add_gaussian(xmlNode *group, const struct gaussian *gaussian)
{
    const char *kind = is_moving(gaussian->boost) ? "QUIVER_BOOSTED_GAUSSIAN" : "GAUGE_INV_GAUSSIAN";
    xml_add_text(group, "wvf_kind", "%s", gaussian->steps ? kind : "NONE");
    xml_add_reals(group, "wvf_param", &gaussian->width, 1);
    xml_add_text(group, "wvfIntPar", "%d", gaussian->steps);
    xml_add_text(group, "no_smear_dir", "%d", gaussian->left_out);
    if (is_moving(gaussian->boost))
        xml_add_reals(group, "boost", gaussian->boost, 4);
}

static void add_displacement(xmlNode *group, const struct displacement *displacement)
{
    xml_add_text(group, "DisplacementType", "SIMPLE_DISPLACEMENT");
    xml_add_text(group, "disp_length", "%d", displacement->length);
    xml_add_text(group, "disp_dir", "%d", displacement->direction);
}

void add_profile(xmlNode *group, const char *tag, const char *type, const struct source *source,
                 const struct task *task)
{
    const struct displacement *displacement = &source->displacement;
    const bool is_reversed = displacement->length && displacement->is_in_reverse_order;
    const int usual_version = is_local(source->profile) ? 2 : 1;
    xml_add_text(group, "version", "%d", is_reversed ? 3 : usual_version);
    xml_add_text(group, tag, "%s", type);
    xml_add_text(group, "j_decay", "%d", source->direction);
    if (is_reversed)
        xml_add_text(group, strcmp(tag, "SinkType") == 0 ? "quark_smear_firstP" : "quark_smear_lastP",
                     "false");
    if (source->profile == SHELL)
        add_gaussian(xml_add(group, "SmearingParam"), &source->smearing);
    if (displacement->length)
        add_displacement(xml_add(group, "Displacement"), displacement);
    if (is_covariant(source) && task->link_smearing.steps)
        add_link_smearing(xml_add(group, "LinkSmearing"), &task->link_smearing);
    if (source->smearing.steps || displacement->length)
        add_smeared_links(group, task);
}
