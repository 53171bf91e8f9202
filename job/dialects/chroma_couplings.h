/* The tags that an action shares with a solver's <CloverParams> or <WilsonParams>. */
#ifndef JOB_DIALECTS_CHROMA_COUPLINGS_H
#define JOB_DIALECTS_CHROMA_COUPLINGS_H

#include "api/quiver.h"
#include "job/xml/xml_input.h"

void read_chroma_mass(const struct xml_input *in, const xmlNode *group, qv_action *action);

/* Returns whether there is one. */
bool read_chroma_anisotropy(const struct xml_input *in, const xmlNode *group, qv_action *action);

/* The mass, the anisotropy, and the clover term's coefficients if there is one. */
void read_chroma_couplings(const struct xml_input *in, const xmlNode *group, bool clover, qv_action *action);

/* Whether a solver's copy differs from its action. */
bool differ_as_typed(double a, double b);
bool differ_in_anisotropy(const qv_action *a, const qv_action *b);

#endif
