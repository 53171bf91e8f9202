/* A pair of propagators in the report, as in Chroma's HADRON_SPECTRUM. */
#ifndef JOB_REPORT_REPORT_SPECTRUM_H
#define JOB_REPORT_REPORT_SPECTRUM_H

#include "job/job.h"

/* `norms` are those of the two propagators, by absolute slice. */
void report_spectrum(xmlNode *entry, const struct task *task, enum quark_kind quarks,
                     const struct spectrum *spectrum, double *const norms[2]);

#endif
