/* Chroma's seeds, and its sources of noise. */
#ifndef JOB_DIALECTS_NOISE_CHROMA_NOISE_H
#define JOB_DIALECTS_NOISE_CHROMA_NOISE_H

#include "job/xml/xml_input.h"
#include "physics/quarks/sources.h"

/* The state that a <Seed> stands for; Chroma's default for NULL. */
uint64_t read_chroma_seed(const struct xml_input *in, const xmlNode *seed);

/* The tags of a <Source> whose profile and direction are set, but for its slice. */
void read_chroma_noise(const struct xml_input *in, const xmlNode *group, struct source *source);

#endif
