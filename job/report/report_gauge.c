#include "job/report/report_gauge.h"

#include "job/xml/xml_output.h"

#include <stdio.h>

void report_plaquettes(xmlNode *group, const struct gauge_averages *averages)
{
    xml_add_reals(group, "w_plaq", &averages->plaquette, 1);
    xml_add_reals(group, "s_plaq", &averages->spatial_plaquette, 1);
    xml_add_reals(group, "t_plaq", &averages->temporal_plaquette, 1);
    for (int nu = 1; nu < 4; nu++) {
        for (int mu = 0; mu < nu; mu++) {
            char name[32];
            snprintf(name, sizeof name, "plane_%d%d_plaq", mu, nu);
            xml_add_reals(group, name, &averages->plane[mu][nu], 1);
        }
    }
    xml_add_reals(group, "link", &averages->link, 1);
}

void report_gauge(xmlNode *entry, const char *record, const char *name, const struct gauge_facts *facts)
{
    if (record)
        xml_add_document(entry, "Config_info", record);
    xmlNode *group = xml_add(entry, name);
    report_plaquettes(group, &facts->averages);
    xml_add_complexes(group, "pollp", &facts->loops->re, 4);
}
