/* The tasks that follow a campaign's propagators: sinks, spectra and three-point functions. */
#ifndef JOB_DIALECTS_CAMPAIGN_SINKS_H
#define JOB_DIALECTS_CAMPAIGN_SINKS_H

#include "job/dialects/campaign/campaign.h"

/* Whether any of the job's correlators has an antiquark. */
bool has_mesons(const struct campaign *c);

/* For the masses from `first` to before `end`. */
void add_sinks(struct campaign *c, int first, int end);

#endif
