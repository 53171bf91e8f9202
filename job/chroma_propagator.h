/* The groups of Chroma's PROPAGATOR task. */
#ifndef JOB_CHROMA_PROPAGATOR_H
#define JOB_CHROMA_PROPAGATOR_H

#include "job/job.h"

/* <FermionAction>, and <InvertParam> for that action. Either may be NULL after a failure. */
void read_chroma_action(const struct xml_input *in, const xmlNode *group, qv_action *action);
void read_chroma_solver(const struct xml_input *in, const xmlNode *group, const qv_action *action,
                        qv_solver_options *solver);

/* As xml_choice, for a name whose other values Chroma may well know. */
int chroma_choice(const struct xml_input *in, const xmlNode *node, const char *const *names);

/* Refuses something that Chroma would act on. */
void chroma_refuse(const struct xml_input *in, const xmlNode *node);

#endif
