/* Chroma's link smearings, sources and sinks. */
#ifndef JOB_DIALECTS_CHROMA_SMEARING_H
#define JOB_DIALECTS_CHROMA_SMEARING_H

#include "job/job.h"

/* Both take a task's <Param>. It is NULL after a failure, and so may a group be. */
void read_chroma_source(const struct xml_input *in, const xmlNode *parameters, struct task *task,
                        struct source *source);
void read_chroma_sink(const struct xml_input *in, const xmlNode *parameters, struct task *task,
                      struct source *sink);

/* For a point or a shell that has no place, and is not displaced. */
void read_chroma_source_smearing(const struct xml_input *in, const xmlNode *parameters, struct task *task,
                                 struct source *source);

void read_chroma_link_smearing(const struct xml_input *in, const xmlNode *group,
                               struct link_smearing *smearing);
void read_chroma_stout_state(const struct xml_input *in, const xmlNode *group,
                             struct link_smearing *smearing);

#endif
