/* Readers of the groups within Chroma's tasks. A group may be NULL after a failure. */
#ifndef JOB_DIALECTS_CHROMA_GROUPS_H
#define JOB_DIALECTS_CHROMA_GROUPS_H

#include "job/dialects/chroma_blockers.h"
#include "job/dialects/chroma_tags.h"
#include "job/job.h"

/* Each takes a task's <Param>. */
void read_chroma_source(const struct xml_input *in, const xmlNode *parameters, struct task *task);
void read_chroma_propagator(const struct xml_input *in, const xmlNode *parameters, struct task *task);
void read_chroma_sink(const struct xml_input *in, const xmlNode *parameters, struct task *task);

void read_chroma_link_smearing(const struct xml_input *in, const xmlNode *group,
                               struct link_smearing *smearing);
void read_chroma_stout_state(const struct xml_input *in, const xmlNode *group,
                             struct link_smearing *smearing);

/* Whether the plug-in can solve for this <FermionAction>. */
bool plug_in_serves(const struct xml_input *in, const xmlNode *action);

static inline int chroma_version(const struct xml_input *in, const xmlNode *group, int oldest, int newest)
{
    int version = newest;
    xml_ints(in, xml_required(in, group, "version"), &version, 1, oldest, newest);
    return version;
}

#endif
