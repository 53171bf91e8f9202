/* The short dialect's <source>, <sink> and <spectrum>. */
#ifndef JOB_DIALECTS_SHORT_QUARKS_H
#define JOB_DIALECTS_SHORT_QUARKS_H

#include "job/dialects/short_groups.h"

/* What a <source> says, but for its name and its file. */
struct source_element {
    bool is_file, is_diluted_in_time, is_diluted_in_parity;
    struct source source;       /* noise that is on all slices has last_slice -1 */
    struct link_smearing links; /* of a shell or a displacement */
};

struct source_element read_source(const struct xml_input *in, const xmlNode *element);

/* By enum profile. Without an element the sink is a point. */
#define SINK_NAMES "point", "shell", "wall"
void read_sink(const struct xml_input *in, const xmlNode *element, struct source *sink,
               struct link_smearing *links);

/* All but the file. */
void read_spectrum(const struct xml_input *in, const xmlNode *element, enum quark_kind quarks,
                   struct spectrum_plan *plan);

#endif
