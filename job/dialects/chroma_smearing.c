#include "job/dialects/chroma_smearing.h"

#include "job/dialects/chroma_blockers.h"
#include "job/dialects/chroma_tags.h"
#include "job/dialects/noise/chroma_noise.h"
#include "job/tasks/profile.h"

#include <limits.h>

static int read_int(const struct xml_input *in, const xmlNode *node, int least, int most, int otherwise)
{
    xml_ints(in, node, &otherwise, 1, least, most);
    return otherwise;
}

static int all_directions_but(int left_out)
{
    return left_out >= 0 && left_out < 4 ? ALL_DIRECTIONS ^ 1 << left_out : ALL_DIRECTIONS;
}

static int read_left_out(const struct xml_input *in, const xmlNode *node)
{
    return all_directions_but(read_int(in, node, INT_MIN, INT_MAX, -1));
}

static int read_directions(const struct xml_input *in, const xmlNode *node)
{
    int flags[4] = {0};
    xml_ints(in, node, flags, 4, 0, 1);
    return flags[0] | flags[1] << 1 | flags[2] << 2 | flags[3] << 3;
}

static void read_steps(const struct xml_input *in, const xmlNode *group, const char *steps,
                       const char *weight, struct link_smearing *smearing)
{
    xml_ints(in, xml_required(in, group, steps), &smearing->steps, 1, 0, MAX_SMEARING_STEPS);
    xml_reals(in, xml_required(in, group, weight), smearing->weight, 1);
}

static void read_projection(const struct xml_input *in, const xmlNode *group, struct link_smearing *smearing)
{
    xml_ints(in, xml_required(in, group, "BlkMax"), &smearing->max_sweeps, 1, 1, MAX_SMEARING_STEPS);
    xml_reals(in, xml_required(in, group, "BlkAccu"), &smearing->accuracy, 1);
}

static void read_hyp(const struct xml_input *in, const xmlNode *group, struct link_smearing *smearing)
{
    const int version = chroma_version(in, group, 2, 5);
    const xmlNode *left_out = version >= 4 ? xml_required(in, group, "no_smear_dir") : NULL;
    smearing->steps =
        read_int(in, version >= 3 ? xml_required(in, group, "num_smear") : NULL, 0, MAX_SMEARING_STEPS, 1);
    smearing->directions = read_left_out(in, left_out);
    if ((smearing->directions & SPACE_DIRECTIONS) != SPACE_DIRECTIONS)
        chroma_refuse(in, left_out);
    xml_reals(in, xml_required(in, group, "alpha1"), &smearing->weight[0], 1);
    xml_reals(in, xml_required(in, group, "alpha2"), &smearing->weight[1], 1);
    xml_reals(in, xml_required(in, group, "alpha3"), &smearing->weight[2], 1);
    if (version == 5)
        read_projection(in, group, smearing);
}

void read_chroma_link_smearing(const struct xml_input *in, const xmlNode *group,
                               struct link_smearing *smearing)
{
    enum { NONE, STOUT_SMEAR, APE_SMEAR, HYP_SMEAR };
    static const enum link_smearing_kind kinds[] = {
        [STOUT_SMEAR] = STOUT, [APE_SMEAR] = APE, [HYP_SMEAR] = HYP};
    const int type = chroma_choice(in, xml_required(in, group, "LinkSmearingType"),
                                   NAMES("NONE", "STOUT_SMEAR", "APE_SMEAR", "HYP_SMEAR"));
    if (type == NONE)
        return;
    smearing->kind = kinds[type];
    if (smearing->kind == HYP) {
        read_hyp(in, group, smearing);
        return;
    }
    const int oldest = smearing->kind == STOUT ? 2 : 1;
    const bool is_newer =
        read_int(in, chroma_optional(in, group, "version"), oldest, oldest + 1, oldest) > oldest;
    read_steps(in, group, "link_smear_num", "link_smear_fact", smearing);
    smearing->directions = smearing->kind == STOUT && is_newer
                               ? read_directions(in, xml_required(in, group, "smear_dirs"))
                               : read_left_out(in, xml_required(in, group, "no_smear_dir"));
    if (smearing->kind == APE && is_newer)
        read_projection(in, group, smearing);
}

void read_chroma_stout_state(const struct xml_input *in, const xmlNode *group, struct link_smearing *smearing)
{
    const bool has_flags = read_int(in, chroma_optional(in, group, "version"), 1, 2, 1) == 2;
    const xmlNode *flags = has_flags ? xml_required(in, group, "smear_in_this_dirP")
                                     : chroma_optional(in, group, "smear_in_this_dirP");
    if (flags && !has_flags)
        xml_fail(in, flags, "<smear_in_this_dirP> needs <version>2</version>");
    read_steps(in, group, "n_smear", "rho", smearing);
    smearing->directions =
        has_flags ? read_directions(in, flags) : read_left_out(in, chroma_optional(in, group, "orthog_dir"));
}

static void read_gaussian(const struct xml_input *in, const xmlNode *group, bool is_flat,
                          struct source *source)
{
    if (!chroma_choice(in, xml_required(in, group, "wvf_kind"), NAMES("NONE", "GAUGE_INV_GAUSSIAN")))
        return;
    struct gaussian *gaussian = &source->smearing;
    xml_reals(in, xml_required(in, group, "wvf_param"), &gaussian->width, 1);
    xml_ints(in, xml_required(in, group, "wvfIntPar"), &gaussian->steps, 1, 0, MAX_SMEARING_STEPS);
    gaussian->left_out = read_int(in, is_flat ? NULL : xml_required(in, group, "no_smear_dir"), INT_MIN,
                                  INT_MAX, source->direction);
    if (gaussian->steps && gaussian->steps < least_stable_steps(gaussian))
        xml_log(
            in, group, LOG_WARNING,
            "<wvf_param> %g needs a <wvfIntPar> of at least %.15g; with %d the iteration is unstable, as in "
            "Chroma, and amplifies the roughest modes",
            gaussian->width, least_stable_steps(gaussian), gaussian->steps);
}

static void require_zero(const struct xml_input *in, const xmlNode *node)
{
    if (read_int(in, node, INT_MIN, INT_MAX, 0))
        chroma_refuse(in, node);
}

static const enum profile profiles[] = {POINT, SHELL, WALL, VOLUME, Z2_WALL, ZN_NOISE};

/* The tags in which sources and sinks differ. */
struct ending_tags {
    int version; /* of <Param>; the one before it is flat */
    const char *group, *type, *flat_type, *flat_shell, *flat_smearing;
    const char *usual_order; /* the flag that is true for the usual order of smearing and displacement */
    const char *types[7];    /* by `profiles` */
};

static void read_flat(const struct xml_input *in, const xmlNode *group, const struct ending_tags *tags,
                      struct task *task, struct source *source)
{
    chroma_choice(in, xml_required(in, group, "wave_state"), NAMES("S_WAVE"));
    if (!is_local(source->profile) && source->profile != WALL)
        chroma_refuse(in, xml_required(in, group, tags->flat_type));
    if (source->profile != SHELL)
        return;
    const xmlNode *shell = xml_required(in, group, tags->flat_shell);
    read_gaussian(in, xml_required(in, shell, tags->flat_smearing), true, source);
    require_zero(in, xml_required(in, shell, "laplace_power"));
    require_zero(in, xml_required(in, shell, "disp_length"));
    chroma_pass_over(shell, NAMES("disp_dir"));
    task->link_smearing.kind = APE;
    task->link_smearing.directions = all_directions_but(source->direction);
    read_steps(in, shell, "link_smear_num", "link_smear_fact", &task->link_smearing);
}

/* Version 1 has the tags among the others, and may lack them. */
static void read_displacement(const struct xml_input *in, const xmlNode *group, int version,
                              struct displacement *displacement)
{
    const xmlNode *holder = version > 1 ? chroma_optional(in, group, "Displacement") : group;
    const xmlNode *length = version > 1 ? NULL : chroma_optional(in, group, "disp_length");
    if (version > 1 &&
        chroma_choice(in, xml_required(in, holder, "DisplacementType"), NAMES("NONE", "SIMPLE_DISPLACEMENT")))
        length = xml_required(in, holder, "disp_length");
    displacement->length = read_int(in, length, -MAX_EXTENT, MAX_EXTENT, 0);
    if (!displacement->length) {
        chroma_pass_over(holder, NAMES("disp_dir"));
        return;
    }
    const xmlNode *direction =
        version > 1 ? xml_required(in, holder, "disp_dir") : chroma_optional(in, holder, "disp_dir");
    displacement->direction = read_int(in, direction, 0, 3, 0);
}

static void read_wave(const struct xml_input *in, const xmlNode *group, struct source *source)
{
    const xmlNode *average = xml_required(in, group, "av_mom");
    bool is_averaged = false;
    int momentum[4] = {0};
    xml_flag(in, average, &is_averaged);
    if (is_averaged)
        chroma_refuse(in, average);
    xml_ints(in, xml_required(in, group, "mom"), momentum, 4, -MAX_EXTENT, MAX_EXTENT);
    for (int mu = 0; mu < 4; mu++)
        source->wave[mu] = momentum[mu];
}

/* Link smearing acts only through a displacement or a quark smearing, so it changes no plain point. */
static void read_nested(const struct xml_input *in, const xmlNode *group, const struct ending_tags *tags,
                        struct task *task, struct source *source)
{
    const enum profile profile = source->profile;
    const int newest_of_others = profile == POINT ? 2 : 1;
    const int version = chroma_version(in, group, 1, profile == SHELL ? 3 : newest_of_others);
    if (profile == VOLUME)
        read_wave(in, group, source);
    else if (profile == Z2_WALL || profile == ZN_NOISE)
        read_chroma_noise(in, group, source);
    else if (profile == WALL)
        chroma_pass_over(group, NAMES("disp_dir"));
    else
        read_displacement(in, group, version, &source->displacement);
    if (profile == POINT && source->displacement.length)
        read_chroma_link_smearing(in, chroma_optional(in, group, "LinkSmearing"), &task->link_smearing);
    else if (profile == POINT)
        chroma_pass_over(group, NAMES("LinkSmearing"));
    if (profile != SHELL)
        return;

    bool has_usual_order = true;
    if (version == 3 && source->displacement.length)
        xml_flag(in, xml_required(in, group, tags->usual_order), &has_usual_order);
    else if (version == 3)
        chroma_pass_over(group, NAMES("quark_smear_lastP", "quark_smear_firstP"));
    source->displacement.is_in_reverse_order = !has_usual_order;
    chroma_set_aside(in);
    read_gaussian(in, xml_required(in, group, "SmearingParam"), false, source);
    chroma_set_aside(in);
    read_chroma_link_smearing(in, chroma_optional(in, group, "LinkSmearing"), &task->link_smearing);
}

/* Returns the group that has the tags, which is `parameters` if they are flat; or NULL if it is of no
 * known type. */
static const xmlNode *read_ending(const struct xml_input *in, const xmlNode *parameters,
                                  const struct ending_tags *tags, struct task *task, struct source *source)
{
    const bool is_flat = chroma_version(in, parameters, tags->version - 1, tags->version) < tags->version;
    const xmlNode *group = is_flat ? parameters : xml_required(in, parameters, tags->group);
    source->profile = profiles[chroma_choice(
        in, xml_required(in, group, is_flat ? tags->flat_type : tags->type), tags->types)];
    xml_ints(in, xml_required(in, group, "j_decay"), &source->direction, 1, 0, 3);
    if (in->status->code)
        return NULL;
    if (is_flat)
        read_flat(in, group, tags, task, source);
    else
        read_nested(in, group, tags, task, source);
    return group;
}

static const struct ending_tags source_tags = {.version = 6,
                                               .group = "Source",
                                               .type = "SourceType",
                                               .flat_type = "source_type",
                                               .flat_shell = "ShellSource",
                                               .flat_smearing = "SourceSmearingParam",
                                               .usual_order = "quark_smear_lastP",
                                               .types = {"POINT_SOURCE", "SHELL_SOURCE", "WALL_SOURCE",
                                                         "MOMENTUM_VOLUME_SOURCE", "RAND_Z2_WALL_SOURCE",
                                                         "RAND_DILUTE_ZN_SOURCE"}};

void read_chroma_source_smearing(const struct xml_input *in, const xmlNode *parameters, struct task *task,
                                 struct source *source)
{
    const xmlNode *group = read_ending(in, parameters, &source_tags, task, source);
    chroma_pass_over(group, NAMES("t_srce"));
    if (!is_local(source->profile) || source->displacement.length)
        chroma_unsupported(in, parameters, "a source's smearing other than an undisplaced point or shell");
}

void read_chroma_source(const struct xml_input *in, const xmlNode *parameters, struct task *task,
                        struct source *source)
{
    const xmlNode *group = read_ending(in, parameters, &source_tags, task, source);
    const bool is_flat = group == parameters;
    const bool is_slice = !is_flat && !is_local(source->profile) && source->profile != VOLUME;
    task->node = xml_required(in, group, is_flat || is_slice ? "t_source" : "t_srce");
    if (is_slice)
        xml_ints(in, task->node, &source->at[source->direction], 1, INT_MIN, INT_MAX);
    else
        xml_ints(in, task->node, source->at, 4, INT_MIN, INT_MAX);
}

void read_chroma_sink(const struct xml_input *in, const xmlNode *parameters, struct task *task,
                      struct source *sink)
{
    static const struct ending_tags tags = {.version = 5,
                                            .group = "Sink",
                                            .type = "SinkType",
                                            .flat_type = "sink_type",
                                            .flat_shell = "ShellSink",
                                            .flat_smearing = "SinkSmearingParam",
                                            .usual_order = "quark_smear_firstP",
                                            .types = {SINK_TYPES}};
    read_ending(in, parameters, &tags, task, sink);
}
