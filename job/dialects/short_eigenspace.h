/* The short dialect's <eigenspace>. */
#ifndef JOB_DIALECTS_SHORT_EIGENSPACE_H
#define JOB_DIALECTS_SHORT_EIGENSPACE_H

#include "job/dialects/short_action.h"
#include "job/tasks/solve/find_eigenspace.h"

/* All but the file. It is that of the lightest mass. */
struct eigenspace_spec read_eigenspace(const struct xml_input *in, const xmlNode *element,
                                       const struct solve_spec *solve, const struct masses *masses);

#endif
