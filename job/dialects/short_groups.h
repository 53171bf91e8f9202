/* Readers of the short dialect's elements. Every element and attribute must be known, and must have an
 * effect. An element may be NULL. */
#ifndef JOB_DIALECTS_SHORT_GROUPS_H
#define JOB_DIALECTS_SHORT_GROUPS_H

#include "job/tasks/make_gauge.h"
#include "job/tasks/solve/solve_spec.h"

#define NO_NAMES ((const char *const[]){NULL})

enum { MAX_MASSES = 64 };

struct masses {
    int count;
    double value[MAX_MASSES], epsilon[MAX_MASSES];
    const char *name[MAX_MASSES]; /* as typed, also for a kappa */
};

void allow_only(const struct xml_input *in, const xmlNode *element, const char *const *attributes,
                const char *const *children);

/* Refuses attributes that have no effect without `unless`. */
void forbid(const struct xml_input *in, const xmlNode *element, const char *const *attributes,
            const char *unless);

/* The element's attribute `seed`, which it must have. */
uint64_t read_seed(const struct xml_input *in, const xmlNode *element);

/* The word that `*text` begins with; it moves on to the next. */
const char *next_word(const struct xml_input *in, const char **text);

/* All but the file. */
void read_gauge(const struct xml_input *in, const xmlNode *element, struct gauge_spec *gauge);

/* The attributes `time` and `step`, for a flow in all directions. */
struct flow read_flow_steps(const struct xml_input *in, const xmlNode *element);

/* The child <links> of an action, a source or a sink. */
void read_links(const struct xml_input *in, const xmlNode *parent, struct link_smearing *smearing);

enum action_kind read_action_kind(const struct xml_input *in, const xmlNode *element);

/* For a spec that has its kind. The masses come lightest first. */
void read_action(const struct xml_input *in, const xmlNode *element, struct solve_spec *spec,
                 struct masses *masses);
void read_solver(const struct xml_input *in, const xmlNode *element, struct solve_spec *spec);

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
