#include "job/plan/provenance.h"

#include "job/xml/xml_output.h"
#include "lib/base/text.h"

#include <string.h>

static int profile_named(const char *type, const char *const *types)
{
    for (int n = 0; types[n]; n++)
        if (!strcmp(type, types[n]))
            return n;
    return FOREIGN_PROFILE;
}

bool lean_alike(const struct ending *a, const struct ending *b)
{
    bool are_alike = true;
    for (int mu = 0; mu < 4; mu++)
        are_alike &= a->momentum[mu] == b->momentum[mu] && a->shift[mu] == b->shift[mu];
    return are_alike;
}

bool is_isotropic(const struct ending *ending)
{
    return lean_alike(ending, &(struct ending){0});
}

/* Other programs may use these tags in other ways, so what cannot be read is left out. `length` may be NULL.
 */
static void read_momentum_and_shift(const struct xml_input *in, const xmlNode *momentum,
                                    const xmlNode *length, struct ending *ending)
{
    double components[4];
    int mu, sites;
    if (momentum && parse_reals(xml_text(in, momentum), components, 4))
        memcpy(ending->momentum, components, sizeof components);
    if (length && parse_ints(xml_text(in, length), &sites, 1) &&
        parse_ints(xml_text(in, xml_optional(in, length->parent, "disp_dir")), &mu, 1) && mu >= 0 && mu < 4)
        ending->shift[mu] = sites;
}

static struct ending read_ending(const struct xml_input *in, const xmlNode *group, const char *tag,
                                 const char *const *types)
{
    const xmlNode *displacement =
        xml_optional(in, xml_optional(in, group, "Displacement"), "DisplacementType");
    const xmlNode *length = xml_optional(in, displacement ? displacement->parent : group, "disp_length");
    const xmlNode *smearing = xml_optional(in, group, "SmearingParam");
    const char *type = xml_text(in, xml_required(in, group, tag));
    const bool is_smeared =
        smearing && strcmp(xml_text(in, xml_optional(in, smearing, "wvf_kind")), "NONE") != 0;
    struct ending ending = {.type = type,
                            .displacement = displacement ? xml_text(in, displacement) : "NONE",
                            .profile = profile_named(type, types),
                            .uses_links = is_smeared || (length && strcmp(xml_text(in, length), "0") != 0)};
    read_momentum_and_shift(
        in, smearing ? xml_optional(in, smearing, "boost") : xml_optional(in, group, "mom"), length, &ending);
    return ending;
}

static void read_noise(const struct xml_input *in, const xmlNode *group, struct provenance *p)
{
    int slices[2] = {0, -1};
    xml_ints(in, xml_required(in, group, "columns"), &p->columns, 1, 1, SPINOR);
    xml_ints(in, xml_optional(in, group, "slices"), slices, 2, 0, MAX_EXTENT);
    p->has_noise_on_one_slice = slices[0] == slices[1];
    p->noise = "";
    for (const char *const *tag = NAMES("roots", "seed", "slices", "columns", "sites"); *tag; tag++)
        p->noise = xml_string(in, "%s%s,", p->noise, xml_text(in, xml_optional(in, group, *tag)));
}

static void read_source(const struct xml_input *in, const xmlNode *group, struct provenance *p)
{
    struct frame *frame = &p->frame;
    const xmlNode *point = xml_optional(in, group, "t_srce");
    p->source = read_ending(in, group, "SourceType", NAMES(SOURCE_TYPES));
    xml_ints(in, xml_required(in, group, "j_decay"), &frame->direction, 1, 0, 3);
    xml_ints(in, point, frame->origin, 4, 0, MAX_EXTENT);
    /* Whichever way a wall faces, Chroma measures phases from 0 0 0 t_source. */
    xml_ints(in, point ? NULL : xml_required(in, group, "t_source"), &frame->origin[3], 1, 0, MAX_EXTENT);
    frame->slice = frame->origin[point ? frame->direction : 3];
    if (p->source.profile == ZN_NOISE)
        p->columns = 1;
    if (p->source.profile == NOISE)
        read_noise(in, group, p);
}

/* Chroma has three phases, and we may have four. */
static void read_phases(const struct xml_input *in, const xmlNode *group, struct provenance *p)
{
    const xmlNode *type = xml_optional(in, group, "FermBC");
    if (strcmp(xml_text(in, type), "TWISTED_FERMBC") != 0)
        return;
    const xmlNode *listed = xml_required(in, group, "phases_by_pi");
    double phases[4] = {0};
    int directions[4] = {0};
    const int count = parse_reals(xml_text(in, listed), phases, 4) ? 4 : 3;
    xml_reals(in, listed, phases, count);
    xml_ints(in, xml_required(in, group, "phases_dir"), directions, count, 0, 3);
    for (int n = 0; n < count; n++)
        p->phases[directions[n]] += phases[n];
}

/* Chroma looks for the boundary in this order. */
static void read_action(const struct xml_input *in, const xmlNode *group, struct provenance *p)
{
    const xmlNode *mass = xml_optional(in, group, "Mass"), *kappa = xml_optional(in, group, "Kappa");
    if (mass || kappa)
        xml_mass(in, group, mass, mass ? NULL : kappa, &p->mass);
    p->has_walls =
        xml_optional(in, group, "N5") || xml_optional(in, xml_optional(in, group, "ChiralParam"), "N5");
    const xmlNode *parents[] = {xml_optional(in, xml_optional(in, group, "FermState"), "FermionBC"),
                                xml_optional(in, group, "FermionBC"), group};
    for (int n = COUNT_OF(parents) - 1; n >= 0; n--) {
        const xmlNode *boundary = xml_optional(in, parents[n], "boundary");
        xml_ints(in, boundary, p->boundary, 4, -1, 1);
        for (int mu = 0; boundary && mu < 4; mu++)
            p->is_cut[mu] = p->boundary[mu] == 0;
    }
    read_phases(in, parents[0] ? parents[0] : parents[1], p);
}

/* The directions that an element sets apart from the others, as bits. What cannot be read sets none apart. */
static int directions_set_apart(const xmlNode *node, const struct xml_input *job)
{
    const struct xml_input *in = &XML_QUIET_INPUT(job->document);
    bool names_one = xml_is(node, "no_smear_dir") || xml_is(node, "orthog_dir");
    if (xml_is(node, "t_dir"))
        xml_flag(in, xml_optional(in, node->parent, "anisoP"), &names_one);
    int direction;
    if (names_one && parse_ints(xml_text(in, node), &direction, 1) && direction >= 0 && direction < 4)
        return 1 << direction;

    const bool has_flags = xml_is(node, "smear_dirs") || xml_is(node, "smear_in_this_dirP");
    int is_smeared[4], bits = 0;
    if (has_flags && parse_ints(xml_text(in, node), is_smeared, 4))
        for (int mu = 0; mu < 4; mu++)
            bits |= is_smeared[mu] ? 0 : 1 << mu;
    return bits;
}

/* Each element that sets directions apart adds a digit. The base is odd, so that no digit is shifted out. */
static void read_treatments(const xmlNode *root, const struct xml_input *job, struct provenance *p)
{
    for (const xmlNode *node = root; node; node = xml_next_within(root, node, true)) {
        const int bits = directions_set_apart(node, job);
        for (int mu = 0; bits && mu < 4; mu++)
            p->treatment[mu] = 3 * p->treatment[mu] + (bits >> mu & 1);
    }
}

static enum object_stage stage_of(const xmlNode *root)
{
    if (root && xml_is(root, "MakeSource"))
        return SOURCE;
    if (root && xml_is(root, "Propagator"))
        return PROPAGATOR;
    if (root && xml_is(root, "SinkSmear"))
        return SINK_SMEARED;
    if (root && xml_is(root, "SequentialSource"))
        return SEQUENTIAL_SOURCE;
    if (root && xml_is(root, "SequentialProp"))
        return SEQUENTIAL_PROPAGATOR;
    return UNDESCRIBED;
}

/* Returns the record of the first forward propagator. */
static const xmlNode *read_sequential(const struct xml_input *in, const xmlNode *root,
                                      struct stated_hadron *hadron)
{
    const xmlNode *group = xml_required(in, xml_required(in, root, "SeqSource"), "SeqSource");
    const xmlNode *list = xml_required(in, root, "ForwardProps");
    hadron->type = xml_text(in, xml_required(in, group, "SeqSourceType"));
    xml_ints(in, xml_required(in, group, "t_sink"), &hadron->slice, 1, 0, MAX_EXTENT);
    xml_ints(in, xml_required(in, group, "sink_mom"), hadron->momentum, 3, -MAX_EXTENT, MAX_EXTENT);
    const xmlNode *first = xmlFirstElementChild((xmlNode *)list);
    return first ? first : xml_required(in, list, "elem");
}

struct provenance provenance_of(const char *record, const struct xml_input *job)
{
    const struct provenance unknown = {.stage = UNDESCRIBED, .columns = SPINOR, .mass = NAN};
    const struct xml_input *in = &XML_QUIET_INPUT(job->document);
    xmlNode *root = xml_parse(record);
    struct provenance p = unknown;
    p.stage = stage_of(root);
    const xmlNode *forward = is_sequential_stage(p.stage) ? read_sequential(in, root, &p.hadron) : root;
    if (p.stage != UNDESCRIBED)
        read_source(in, xml_required(in, xml_required(in, forward, "PropSource"), "Source"), &p);
    if (is_solved_stage(p.stage) || is_sequential_stage(p.stage))
        read_action(in, xml_required(in, xml_required(in, forward, "ForwardProp"), "FermionAction"), &p);
    if (p.stage == SINK_SMEARED)
        p.sink = read_ending(in, xml_required(in, xml_required(in, root, "PropSink"), "Sink"), "SinkType",
                             NAMES(SINK_TYPES));
    read_treatments(root, job, &p);
    xml_discard(root);
    return in->status->code ? unknown : p;
}
