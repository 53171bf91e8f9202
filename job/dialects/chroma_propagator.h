/* The parameters of PROPAGATOR. */
#ifndef JOB_DIALECTS_CHROMA_PROPAGATOR_H
#define JOB_DIALECTS_CHROMA_PROPAGATOR_H

#include "job/job.h"

/* Takes the task's <Param>, which is NULL after a failure. */
void read_chroma_propagator(const struct xml_input *in, const xmlNode *parameters, struct task *task);

#endif
