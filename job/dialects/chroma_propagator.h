/* The parameters of PROPAGATOR. */
#ifndef JOB_DIALECTS_CHROMA_PROPAGATOR_H
#define JOB_DIALECTS_CHROMA_PROPAGATOR_H

#include "job/tasks/solve/solve_spec.h"

/* Takes the task's <Param>, which is NULL after a failure. */
void read_chroma_propagator(const struct xml_input *in, const xmlNode *parameters, struct task *task,
                            struct solve_spec *spec);

/* The boundary and the link smearing of the <FermState> within `group`, or of what stands for one. */
void read_chroma_state(const struct xml_input *in, const xmlNode *group, struct task *task,
                       struct solve_spec *spec);

#endif
