/* What a job in the short dialect does on each of its gauge fields. */
#ifndef JOB_DIALECTS_CAMPAIGN_EXPAND_H
#define JOB_DIALECTS_CAMPAIGN_EXPAND_H

#include "job/dialects/campaign/campaign.h"

/* Collective. Adds all the tasks that follow the making of GAUGE_OBJECT. */
void campaign_expand(struct campaign *campaign);

#endif
