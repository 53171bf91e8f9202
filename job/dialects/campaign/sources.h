/* A campaign's sources and noise, with their solves and all that follows those. Both calls are for the masses
 * from `first` to before `end`. */
#ifndef JOB_DIALECTS_CAMPAIGN_SOURCES_H
#define JOB_DIALECTS_CAMPAIGN_SOURCES_H

#include "job/dialects/campaign/campaign.h"

/* `number` is the name of a <source> that has none. */
void add_source(struct campaign *c, const xmlNode *element, int number, int first, int end);

/* Each <loops> and <one-end>. */
void add_estimates(struct campaign *c, int first, int end);

#endif
