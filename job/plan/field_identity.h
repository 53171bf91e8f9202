/* What is known of a gauge field, and whether two such accounts are of one field. A copy in another format or
 * precision, or one that is smeared, counts as the same field. One in another gauge does not. */
#ifndef JOB_PLAN_FIELD_IDENTITY_H
#define JOB_PLAN_FIELD_IDENTITY_H

#include "job/xml/xml_input.h"

/* A string is NULL if it is unknown. It lives as long as the job, so equal ones are one pointer. */
struct field_identity {
    const char *kind, *words; /* of its record from before any smearing: the root's name, and all its text */
    const char *smearings;    /* the text of all that were applied to it, or to the links of a solve on it */
    const char *checksum;     /* of its file */
    const char *fingerprint;  /* physics/gauge/fingerprint.h */
    double plaquette;         /* NaN if it is unknown */
    const int *lattice;       /* the job's, once the links have been measured */
};

/* From the record of a gauge field. */
struct field_identity identity_of_links(const char *record, const char *checksum,
                                        const struct xml_input *job);

/* From the record of a source or a propagator, for the field that it was made on. */
struct field_identity identity_behind(const char *record, const struct xml_input *job);

enum kinship { SAME_FIELD, OTHER_FIELD, UNCERTAIN };

enum kinship compare_fields(const struct field_identity *a, const struct field_identity *b);

/* For two accounts of one field: whether they are known to be of differently smeared copies. */
bool differ_by_smearing(const struct field_identity *a, const struct field_identity *b);

/* compare_fields by the records of how they were generated alone. */
enum kinship compare_generations(const struct field_identity *a, const struct field_identity *b);

#endif
