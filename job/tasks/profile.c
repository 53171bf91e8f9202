#include "job/tasks/profile.h"

#include "job/plan/records.h"
#include "job/tasks/smear_links.h"

void add_profile(xmlNode *group, const char *tag, const char *type, const struct source *source,
                 const struct task *task)
{
    xml_add_text(group, "version", is_local(source->profile) ? "2" : "1");
    xml_add_text(group, tag, "%s", type);
    xml_add_text(group, "j_decay", "%d", source->direction);
    if (source->profile != SHELL)
        return;
    xmlNode *smearing = xml_add(group, "SmearingParam");
    xml_add_text(smearing, "wvf_kind", source->smearing.steps ? "GAUGE_INV_GAUSSIAN" : "NONE");
    xml_add_reals(smearing, "wvf_param", &source->smearing.width, 1);
    xml_add_text(smearing, "wvfIntPar", "%d", source->smearing.steps);
    xml_add_text(smearing, "no_smear_dir", "%d", source->smearing.left_out);
    if (task->link_smearing.steps)
        add_link_smearing(xml_add(group, "LinkSmearing"), &task->link_smearing);
    if (source->smearing.steps)
        add_smeared_links(group, task);
}
