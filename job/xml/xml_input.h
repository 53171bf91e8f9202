/* Values out of a job's XML. A node is an element or an attribute. Failures name the file and the line; the
 * first one sticks, and a NULL node leaves a value as it was, so a reader can go on and test once at
 * its end. */
#ifndef JOB_XML_XML_INPUT_H
#define JOB_XML_XML_INPUT_H

#include "comms/comm.h"

#include <libxml/tree.h>
#include <stdbool.h>

/* A list of names, as the functions here take it. */
#define NAMES(...) ((const char *const[]){__VA_ARGS__, NULL})

struct xml_input {
    const char *path;
    xmlDoc *document;
    struct status *status;
    uint32_t crc;              /* of the file */
    struct blockers *blockers; /* while a Chroma job is read */
};

/* For XML that is not the job's to answer for, such as a record. Failures go to a status of its own, and
 * strings live as long as the given document. */
#define XML_QUIET_INPUT(owner) \
    ((struct xml_input){.path = "", .document = (owner), .status = &(struct status){0}})

/* Collective. Entities are never loaded. */
int xml_load(struct xml_input *in, const char *path, struct comm *comm);

/* BAD_INPUT, or a line in the log, as "FILE:LINE: text". */
int xml_fail(const struct xml_input *in, const xmlNode *node, const char *format, ...) PRINTF_LIKE(3);
void xml_log(const struct xml_input *in, const xmlNode *node, enum log_level level, const char *format, ...)
    PRINTF_LIKE(4);

/* Puts "FILE:LINE: " before a standing failure that the input is to blame for. */
int xml_blame(const struct xml_input *in, const xmlNode *node);

bool xml_is(const xmlNode *node, const char *name);

/* The one child element or attribute of that name. It is a failure if there are several, or none of a
 * required one. */
const xmlNode *xml_optional(const struct xml_input *in, const xmlNode *parent, const char *name);
const xmlNode *xml_required(const struct xml_input *in, const xmlNode *parent, const char *name);
const xmlNode *xml_attribute(const xmlNode *element, const char *name);
const xmlNode *xml_required_attribute(const struct xml_input *in, const xmlNode *element, const char *name);

/* Whether xml_optional or xml_required has found the element, or it was marked so. */
bool xml_is_read(const xmlNode *element);
void xml_mark_read(const xmlNode *element);

/* The element after `node` within `group`, in the order of the document. It may be a child if `enters`. */
xmlNode *xml_next_within(const xmlNode *group, const xmlNode *node, bool enters);

/* Without blanks at its ends; it lives as long as the document. It is a failure if it is empty; ""
 * for NULL. */
const char *xml_text(const struct xml_input *in, const xmlNode *node);

/* Formats a string that lives as long as the document; "" after a failure. Equal strings are one pointer. */
const char *xml_string(const struct xml_input *in, const char *format, ...) PRINTF_LIKE(2);

void xml_reals(const struct xml_input *in, const xmlNode *node, double *values, int count);
void xml_ints(const struct xml_input *in, const xmlNode *node, int *values, int count, int least, int most);
void xml_flag(const struct xml_input *in, const xmlNode *node, bool *value);

/* The value's place among `names`, which end in NULL, in any letter case; `otherwise` for NULL or on a
 * failure. */
int xml_choice(const struct xml_input *in, const xmlNode *node, const char *const *names, int otherwise);

/* The same for `text`, which is a part of the value. */
int xml_choice_of(const struct xml_input *in, const xmlNode *node, const char *text, const char *const *names,
                  int otherwise);

/* Fails at a name that is none of `names`, which end in NULL, and offers the nearest. `what` is its kind. */
int xml_fail_unknown(const struct xml_input *in, const xmlNode *node, const char *what, const char *name,
                     const char *const *names);

/* The mass comes from exactly one of two nodes. */
void xml_mass(const struct xml_input *in, const xmlNode *parent, const xmlNode *mass, const xmlNode *kappa,
              double *value);
void xml_positive(const struct xml_input *in, const xmlNode *node, double *value);
void xml_tolerance(const struct xml_input *in, const xmlNode *node, double *value);

#endif
