#include "job/plan/field_identity.h"

#include "job/plan/provenance.h"
#include "job/xml/xml_output.h"
#include "lib/base/text.h"
#include "physics/gauge/fingerprint.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

/* Plaquettes are stated to as few as six digits, and some writers sum them less well than that. */
#define STATED_PLAQUETTE 1e-6
#define LOOSE_PLAQUETTE 1e-5

/* Within an ensemble 1 - plaquette varies by less than this share, and smearing changes it by more. */
#define ENSEMBLE_SPREAD 0.1

/* Distances of fingerprints. Smearing that stays within an ensemble's spread stays below the second. */
#define COPY_DISTANCE 0.01
#define NEAR_DISTANCE 0.05
#define SMEARED_DISTANCE 0.4

/* What a program calls a field that it has generated: those of Quiver, and of Chroma's starts, heatbath and
 * HMC. */
static const char *const generations[] = {"heatbath", "unit",   "weak_field", "disordered",
                                          "ChromaHB", "Params", NULL};

/* Records that say only where a field was read, and so differ between copies. */
static const char *const wrappings[] = {"gauge_file", "MILC", "NERSC", NULL};

/* `name` may be NULL. */
static bool is_among(const char *name, const char *const *names)
{
    for (; name && *names; names++)
        if (!strcmp(name, *names))
            return true;
    return false;
}

/* Programs that pass a record on change its blanks. */
static const char *words_in(const xmlNode *node, const struct xml_input *job)
{
    char *text = (char *)xmlNodeGetContent(node), *end = text;
    for (const char *c = text; c && *c; c++)
        if (!isspace((unsigned char)*c))
            *end++ = *c;
    const char *words = end > text ? xml_string(job, "%.*s", (int)(end - text), text) : NULL;
    xmlFree(text);
    return words;
}

/* `record` is the root of a gauge field's record, or NULL. */
static struct field_identity read_record(const struct xml_input *in, const xmlNode *record)
{
    struct field_identity identity = {.smearings = "", .plaquette = NAN};
    while (record && xml_is(record, "LinkSmear")) {
        const char *words = words_in(xml_optional(in, record, "LinkSmearing"), in);
        identity.smearings = xml_string(in, "%s%s", identity.smearings, words ? words : "?");
        record = xmlFirstElementChild((xmlNode *)xml_optional(in, record, "Config_info"));
    }
    if (!record)
        return identity;
    identity.kind = xml_string(in, "%s", record->name);
    identity.words = words_in(record, in);
    for (const char *const *tag = NAMES("w_plaq", "plaq", "plaquette"); *tag; tag++) {
        double stated;
        if (parse_reals(xml_text(in, xml_optional(in, record, *tag)), &stated, 1) && stated != 0)
            identity.plaquette = stated;
    }
    return identity;
}

struct field_identity identity_of_links(const char *record, const char *checksum, const struct xml_input *job)
{
    const struct xml_input in = XML_QUIET_INPUT(job->document);
    xmlNode *root = xml_parse(record);
    struct field_identity identity = read_record(&in, root);
    identity.checksum = checksum;
    xml_discard(root);
    return identity;
}

/* `of_config` are those in the record's Config_info, which tell of the links of its last step. */
static const char *smearings_of_solve(const struct xml_input *in, const xmlNode *root, const char *of_config)
{
    const xmlNode *solve = xml_optional(in, root, "ForwardProp");
    const xmlNode *state = xml_optional(in, xml_optional(in, solve, "FermionAction"), "FermState");
    const xmlNode *solver = xml_optional(in, solve, "InvertParam");
    const xmlNode *listed = xml_optional(in, solver, "SmearedLinks");
    int steps;
    if (parse_ints(xml_text(in, xml_optional(in, state, "n_smear")), &steps, 1) && steps > 0)
        return words_in(state, in);
    if (listed)
        return xmlFirstElementChild((xmlNode *)listed) ? words_in(listed, in) : "";
    const bool is_own = !strcmp(xml_text(in, xml_optional(in, solver, "invType")), RECORDED_SOLVER_TYPE);
    return is_own && xml_is(root, "Propagator") ? of_config : NULL;
}

struct field_identity identity_behind(const char *record, const struct xml_input *job)
{
    const struct xml_input *in = &XML_QUIET_INPUT(job->document);
    xmlNode *root = xml_parse(record);
    const xmlNode *config = xml_optional(in, root, "Config_info"),
                  *solver = xml_optional(in, xml_optional(in, root, "ForwardProp"), "InvertParam");
    struct field_identity identity = read_record(in, xmlFirstElementChild((xmlNode *)config));
    const char *checksum = xml_text(in, xml_optional(in, xml_optional(in, solver, "GaugeFile"), "checksum")),
               *fingerprint = xml_text(in, xml_attribute(config, "fingerprint"));
    identity.smearings = smearings_of_solve(in, root, identity.smearings);
    double plaquette;
    if (*checksum && strcmp(checksum, "none") != 0)
        identity.checksum = checksum;
    if (is_fingerprint(fingerprint) &&
        parse_reals(xml_text(in, xml_attribute(config, "plaquette")), &plaquette, 1)) {
        identity.fingerprint = fingerprint;
        identity.plaquette = plaquette;
    }
    xml_discard(root);
    return identity;
}

/* A smeared copy whose file has lost its record is still told by its plaquette. */
bool differ_by_smearing(const struct field_identity *a, const struct field_identity *b)
{
    if (!a->smearings || !b->smearings)
        return false;
    if (*a->smearings || *b->smearings)
        return strcmp(a->smearings, b->smearings) != 0;
    return a->fingerprint && b->fingerprint && fabs(a->plaquette - b->plaquette) > LOOSE_PLAQUETTE;
}

enum kinship compare_generations(const struct field_identity *a, const struct field_identity *b)
{
    if (!is_among(a->kind, generations) || !is_among(b->kind, generations))
        return UNCERTAIN;
    if (a->kind != b->kind)
        return OTHER_FIELD;
    if (!strcmp(a->kind, "unit"))
        return SAME_FIELD;
    /* Chroma leaves the seed out of the record of a random start. */
    if (!a->words || !b->words)
        return UNCERTAIN;
    return a->words == b->words ? SAME_FIELD : OTHER_FIELD;
}

static bool have_one_record(const struct field_identity *a, const struct field_identity *b)
{
    return a->kind && a->kind == b->kind && a->words == b->words;
}

/* Some programs give all their fields one record, so equal ones prove nothing unless they have a plaquette.
 */
static enum kinship compare_records(const struct field_identity *a, const struct field_identity *b)
{
    const bool differ = a->kind == b->kind && a->words && b->words && a->words != b->words;
    return differ && !is_among(a->kind, wrappings) ? OTHER_FIELD : compare_generations(a, b);
}

static bool are_equally_smooth(const struct field_identity *a, const struct field_identity *b)
{
    return fabs(a->plaquette - b->plaquette) <=
           ENSEMBLE_SPREAD * (1 - fmin(a->plaquette, b->plaquette)) + STATED_PLAQUETTE;
}

/* Such copies may be equally smooth by chance. */
static bool are_smeared_in_two_ways(const struct field_identity *a, const struct field_identity *b)
{
    return have_one_record(a, b) && differ_by_smearing(a, b) && *a->smearings && *b->smearings;
}

/* Neighbours in a Markov chain can be as near as a smeared copy, but they are equally smooth. */
static enum kinship compare_links(const struct field_identity *a, const struct field_identity *b)
{
    const double distance = fingerprint_distance(a->fingerprint, b->fingerprint);
    const enum kinship records = compare_records(a, b);
    if (distance <= COPY_DISTANCE && fabs(a->plaquette - b->plaquette) <= STATED_PLAQUETTE)
        return SAME_FIELD;
    if (are_equally_smooth(a, b) && !are_smeared_in_two_ways(a, b))
        return distance > NEAR_DISTANCE ? OTHER_FIELD : UNCERTAIN;
    if (distance > SMEARED_DISTANCE)
        return records == SAME_FIELD ? UNCERTAIN : OTHER_FIELD;
    return have_one_record(a, b) ? SAME_FIELD : records;
}

enum kinship compare_fields(const struct field_identity *a, const struct field_identity *b)
{
    if (a->fingerprint && b->fingerprint)
        return compare_links(a, b);
    const double difference = fabs(a->plaquette - b->plaquette); /* NaN unless both are known */
    const bool have_one_checksum = a->checksum && a->checksum == b->checksum;
    const bool have_one_telling_record = !isnan(difference) && have_one_record(a, b);
    if (have_one_checksum || have_one_telling_record || difference <= STATED_PLAQUETTE)
        return SAME_FIELD;
    if (difference <= LOOSE_PLAQUETTE)
        return UNCERTAIN;
    return are_equally_smooth(a, b) ? OTHER_FIELD : compare_records(a, b);
}
