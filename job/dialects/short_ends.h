/* What sets a direction apart at a quark's source or sink, in the short dialect: a boost, a momentum or a
 * displacement. An element may be NULL. */
#ifndef JOB_DIALECTS_SHORT_ENDS_H
#define JOB_DIALECTS_SHORT_ENDS_H

#include "job/xml/xml_input.h"
#include "physics/quarks/sources.h"

/* For allow_only. */
#define BOOST_NAMES "boost", "antiquark-boost"
#define WALL_MOMENTUM_NAMES "momentum", "antiquark-momentum"

/* For a source or a sink whose profile is set. */
void read_leaning(const struct xml_input *in, const xmlNode *element, struct source *quark);

/* A meson's antiquark is the conjugate of a propagator. So that must have the opposite boost and momentum,
 * and no displacement, or they would cancel against the quark's. Sets such an end, and returns whether it is
 * another than the quark's. */
bool read_antiquark(const struct xml_input *in, const xmlNode *element, const struct source *quark,
                    struct source *antiquark);

#endif
