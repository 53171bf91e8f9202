/* The momenta of any element of the short dialect. */
#ifndef JOB_DIALECTS_SHORT_MOMENTA_H
#define JOB_DIALECTS_SHORT_MOMENTA_H

#include "job/xml/xml_input.h"
#include "physics/contractions/momenta.h"

/* For allow_only. */
#define MOMENTA_NAMES "momentum-squared", "momenta"

/* From momentum-squared="2" or momenta="0 0 0; 1 0 -1". With neither, the set has only zero. */
struct momentum_set read_momenta(const struct xml_input *in, const xmlNode *element);

#endif
