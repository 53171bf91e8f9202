/* Domain-wall quarks in the short dialect. */
#ifndef JOB_DIALECTS_SHORT_WALLS_H
#define JOB_DIALECTS_SHORT_WALLS_H

#include "job/dialects/short_action.h"

/* Completes a spec that has the rest of its action and its solver, and refuses what does not suit. */
void read_walls(const struct xml_input *in, const xmlNode *action, const xmlNode *solver,
                const struct masses *masses, struct solve_spec *spec);

#endif
