#include "job/report/report_walls.h"

#include "lib/base/geometry.h"

void report_midpoint(xmlNode *entry, const struct wall_correlators *correlators)
{
    xml_add_reals(xml_add(entry, "Midpoint_correlator"), "midpoint_corr", correlators->midpoint,
                  correlators->slices);
}

static void add_from_source(xmlNode *group, const char *name, const double *values, int slices,
                            int source_slice)
{
    double shifted[MAX_EXTENT];
    for (int t = 0; t < slices; t++)
        shifted[t] = values[(source_slice + t) % slices];
    xml_add_reals(xml_add(group, name), "mesprop", shifted, slices);
}

void report_wall_observables(xmlNode *group, const struct wall_correlators *correlators, const double *pion,
                             int source_slice, int ls)
{
    const int slices = correlators->slices;
    if (correlators->has_currents)
        xml_add_reals(group, "bulk_norm2", correlators->bulk, ls / 2);
    xml_add_text(xml_add(group, "time_direction"), "t_dir", "%d", correlators->direction);
    if (correlators->has_currents) {
        add_from_source(group, "DWF_ConservedAxial", correlators->conserved_axial, slices, source_slice);
        add_from_source(group, "DWF_LocalAxial", correlators->local_axial, slices, source_slice);
    }
    add_from_source(group, "DWF_MidPoint_Pseudo", correlators->midpoint, slices, source_slice);
    add_from_source(group, "DWF_Psuedo_Pseudo", pion, slices, source_slice); /* so Chroma spells it */
}
