/* Chroma's names for the hadrons of sequential sources, in jobs and in records. */
#ifndef JOB_TASKS_THREE_POINT_HADRON_NAMES_H
#define JOB_TASKS_THREE_POINT_HADRON_NAMES_H

#include "job/xml/xml_input.h"
#include "physics/contractions/three_point/hadron.h"

enum { MAX_HADRON_NAMES = 48 };

/* Fills in all values of <SeqSourceType>, and a NULL after them. */
void list_hadron_names(const char *names[MAX_HADRON_NAMES]);

/* That of the element `type`. A few have their spin matrices in elements beside it. */
struct hadron hadron_named(const struct xml_input *in, const xmlNode *type);

/* That of a sequential propagator's record. Failures name `place`. */
struct hadron hadron_of_record(const struct xml_input *in, const char *record, const xmlNode *place);

#endif
