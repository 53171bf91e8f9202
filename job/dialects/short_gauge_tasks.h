/* The short dialect's <gauge-fix> and <flow>. An element may be NULL. */
#ifndef JOB_DIALECTS_SHORT_GAUGE_TASKS_H
#define JOB_DIALECTS_SHORT_GAUGE_TASKS_H

#include "job/tasks/gauge/fix_gauge.h"
#include "job/tasks/gauge/gradient_flow.h"

struct fixing_spec read_gauge_fixing(const struct xml_input *in, const xmlNode *element);

/* All but the file. */
struct flow_spec read_flow(const struct xml_input *in, const xmlNode *element);

#endif
