/* The <InvertParam> of PROPAGATOR, for any of the solvers that Chroma has. */
#ifndef JOB_DIALECTS_CHROMA_SOLVER_H
#define JOB_DIALECTS_CHROMA_SOLVER_H

#include "job/tasks/solve/solve_spec.h"

/* `has_action` says whether the spec's action could be read. */
void read_chroma_solver(const struct xml_input *in, const xmlNode *group, bool has_action,
                        struct solve_spec *spec);

#endif
