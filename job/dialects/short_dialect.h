/* Jobs under the root <invert>: a campaign, on each of a list of gauge fields. */
#ifndef JOB_DIALECTS_SHORT_DIALECT_H
#define JOB_DIALECTS_SHORT_DIALECT_H

#include "job/job.h"

/* Collective. */
int read_short_dialect(struct job *job, const xmlNode *root, struct comm *comm);

#endif
