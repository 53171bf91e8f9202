/* The correlators of a domain-wall solve in the report. A parent may be NULL. */
#ifndef JOB_REPORT_REPORT_WALLS_H
#define JOB_REPORT_REPORT_WALLS_H

#include "job/xml/xml_output.h"
#include "physics/contractions/wall_correlators.h"

/* J5q on the slices as they lie, like prop_corr. */
void report_midpoint(xmlNode *entry, const struct wall_correlators *correlators);

/* What follows the columns in Chroma's <DWF_QuarkProp4>, with the slices counted from the source's. `pion`
 * is |q|^2 on each slice. */
void report_wall_observables(xmlNode *group, const struct wall_correlators *correlators, const double *pion,
                             int source_slice, int ls);

#endif
