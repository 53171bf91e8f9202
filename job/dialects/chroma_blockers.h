/* What keeps a Chroma job from running. Such a job may wait long in a queue, so one run names it all. */
#ifndef JOB_DIALECTS_CHROMA_BLOCKERS_H
#define JOB_DIALECTS_CHROMA_BLOCKERS_H

#include "job/xml/xml_input.h"

enum { MAX_BLOCKERS = 100 };

struct blockers {
    int count, distinct;               /* a cause may come again in later tasks */
    const char *message[MAX_BLOCKERS]; /* of the distinct ones, with their places */
    bool has_unsupported, needs_chroma;
};

/* Moves a standing fault of the input to in->blockers, so that what does not depend on it can be read.
 * Returns whether there was one. */
bool chroma_set_aside(const struct xml_input *in);

/* Fails with all that was set aside, if any. */
int chroma_raise_blockers(const struct xml_input *in, const xmlNode *root);

/* Refuses something that Chroma would act on. */
void chroma_unsupported(const struct xml_input *in, const xmlNode *node, const char *what);

/* The same for an element and its value, unless it is NULL. */
void chroma_refuse(const struct xml_input *in, const xmlNode *node);

/* As xml_choice, for a name whose other values Chroma may well know. 0 for NULL or on a failure. */
int chroma_choice(const struct xml_input *in, const xmlNode *node, const char *const *names);

#endif
