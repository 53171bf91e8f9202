/* A gauge field in the report. An entry may be NULL. */
#ifndef JOB_REPORT_REPORT_GAUGE_H
#define JOB_REPORT_REPORT_GAUGE_H

#include "physics/gauge/observables.h"

#include <libxml/tree.h>

struct gauge_facts {
    struct gauge_averages averages;
    dcomplex loops[4];
};

/* The record may be NULL. */
void report_gauge(xmlNode *entry, const char *record, const char *name, const struct gauge_facts *facts);
void report_plaquettes(xmlNode *group, const struct gauge_averages *averages);

#endif
