/* What sets a job of staggered quarks apart in the short dialect. */
#ifndef JOB_DIALECTS_SHORT_STAGGERED_H
#define JOB_DIALECTS_SHORT_STAGGERED_H

#include "job/dialects/short_action.h"

/* Before the elements under `root` are read: refuses those that do not suit, with what would do. */
void refuse_what_needs_spinors(const struct xml_input *in, const xmlNode *root);

/* After the action and the solver, which may be NULL, are read: checks the action's numbers, and sets the
 * defaults that differ. It also reads the solver's multi-mass. */
void adapt_solve_to_staggered(const struct xml_input *in, const xmlNode *action, const xmlNode *solver,
                              const struct masses *masses, struct solve_spec *spec);

/* How many masses, from the first on, are best solved for one after another on each source. */
int masses_in_group(const struct masses *masses, int first, enum multi_mass_use use);

#endif
