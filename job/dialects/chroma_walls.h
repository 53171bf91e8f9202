/* Chroma's domain-wall actions, DWF and NEF, and the copies of them that solvers have. */
#ifndef JOB_DIALECTS_CHROMA_WALLS_H
#define JOB_DIALECTS_CHROMA_WALLS_H

#include "job/tasks/solve/solve_spec.h"

/* All of a <FermionAction> but its state. */
void read_chroma_walls(const struct xml_input *in, const xmlNode *group, bool is_nef,
                       struct solve_spec *spec);

/* The tags of MDWF_INVERTER's <InvertParam>, and QUDA_NEF_INVERTER's <NEFParams>, which may be NULL. Chroma's
 * solver would build its operator from them, so they must be the action's. */
void check_mdwf_copy(const struct xml_input *in, const xmlNode *group, const struct solve_spec *spec);
void check_quda_nef_copy(const struct xml_input *in, const xmlNode *group, const struct solve_spec *spec);

#endif
