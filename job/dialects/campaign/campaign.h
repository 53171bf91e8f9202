/* A job in the short dialect while it becomes tasks: their labels, and the names of their objects and files.
 */
#ifndef JOB_DIALECTS_CAMPAIGN_CAMPAIGN_H
#define JOB_DIALECTS_CAMPAIGN_CAMPAIGN_H

#include "job/dialects/new_task.h"
#include "job/dialects/short_action.h"

#include <libxml/hash.h>

#define GAUGE_OBJECT "gauge"

struct campaign {
    struct job *job;
    struct comm *comm;
    const xmlNode *root, *action, *spectrum;
    const xmlNode *gauge_fixing, *flow, *eigenspace;
    const xmlNode *solve_node;  /* for the messages of solves */
    struct solve_spec solve;    /* but for the mass */
    const char *links;          /* the name of those that the action has */
    struct masses masses;       /* or the names of the propagators that are read */
    bool knows_quarks;          /* their kind, which the job has */
    bool mixed;                 /* hadrons are also made of two different masses */
    xmlHashTable *names;        /* the element that has each */
    struct source quark_source; /* that is being added, unless it comes from a file */
    bool has_antiquark_source;  /* it leans, so that mesons need another: see job/dialects/short_ends.h */
    const char *label[LABELS];
    const char *why_no_lattice; /* the failure of the first gauge file that was to give it */
};

/* The next element of that name, from `node` on. */
const xmlNode *element_from(const xmlNode *node, const char *name);
#define FOR_EACH(element, parent, name)                                                \
    for (const xmlNode *(element) = element_from((parent)->children, name); (element); \
         (element) = element_from((element)->next, name))

/* The element's attribute `name`, or else `otherwise`. No other element may have it for that label. */
const char *campaign_name(struct campaign *campaign, enum label label, const xmlNode *element,
                          const char *otherwise);

/* The same among other things than labels. An element that stands for several gauge fields needs a name for
 * each. */
const char *campaign_unique_name(struct campaign *campaign, const char *what, const xmlNode *element,
                                 const char *otherwise);

/* Gives the job its kind of quarks, and refuses the elements that do not suit those. */
void campaign_set_quarks(struct campaign *campaign, enum quark_kind quarks);

/* Adds a task with the present labels. */
void campaign_add(const struct campaign *campaign, struct task *task, const void *parameters);

/* What an <output> can hold, in the order of its attributes. */
enum output_kind { LINKS_OUTPUT, SOURCE_OUTPUT, PROPAGATOR_OUTPUT, SMEARED_OUTPUT, FLOWED_OUTPUT };
#define OUTPUT_NAMES "links", "source", "propagator", "smeared", "flowed"

/* An attribute's text, with the present labels in place of {cfg} and its like. */
const char *campaign_file(const struct campaign *c, const xmlNode *attribute);

/* Writes the object for each <output> that asks for its kind. */
void campaign_add_outputs(const struct campaign *c, enum output_kind kind, const char *object);

/* The element names the file of a source or a propagator. */
struct task reading_task(const struct campaign *c, const xmlNode *element, const char *object);

/* The name of an object of which each mass has one, such as its "propagator". */
const char *object_of_mass(const struct campaign *c, const char *kind, int mass);

#endif
