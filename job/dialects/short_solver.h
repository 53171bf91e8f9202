/* The short dialect's <solver>. */
#ifndef JOB_DIALECTS_SHORT_SOLVER_H
#define JOB_DIALECTS_SHORT_SOLVER_H

#include "job/dialects/short_groups.h"

void read_solver(const struct xml_input *in, const xmlNode *element, struct solve_spec *spec);

#endif
