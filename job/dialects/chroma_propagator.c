#include "job/dialects/chroma_propagator.h"

#include "job/dialects/chroma_actions.h"
#include "job/dialects/chroma_blockers.h"
#include "job/dialects/chroma_couplings.h"
#include "job/dialects/chroma_smearing.h"
#include "job/dialects/chroma_solver.h"
#include "job/dialects/chroma_tags.h"
#include "job/dialects/chroma_walls.h"

#include <math.h>
#include <string.h>

static void read_signs(const struct xml_input *in, const xmlNode *node, qv_action *action)
{
    int boundary[4] = {1, 1, 1, 1};
    xml_ints(in, node, boundary, 4, -1, 1);
    for (int mu = 0; mu < 4; mu++)
        action->boundary[mu] = boundary[mu];
}

/* `apart` is NULL, or stands for a bare <boundary> in `parent`. Returns whether it is twisted. */
static bool read_boundary(const struct xml_input *in, const xmlNode *parent, const xmlNode *apart,
                          qv_action *action)
{
    enum { PERIODIC, SIMPLE, TWISTED };
    const xmlNode *group = chroma_optional(in, parent, "FermionBC");
    const int kind = group ? chroma_choice(in, xml_required(in, group, "FermBC"),
                                           NAMES("PERIODIC_FERMBC", "SIMPLE_FERMBC", "TWISTED_FERMBC"))
                           : SIMPLE;
    const xmlNode *signs = NULL;
    if (!group)
        signs = apart ? apart : xml_required(in, parent, "boundary");
    else if (kind != PERIODIC)
        signs = xml_required(in, group, "boundary");
    read_signs(in, signs, action);
    if (kind != TWISTED)
        return false;
    double phases[3] = {0};
    int directions[3] = {0};
    xml_reals(in, xml_required(in, group, "phases_by_pi"), phases, 3);
    xml_ints(in, xml_required(in, group, "phases_dir"), directions, 3, 0, 3);
    for (int k = 0; k < 3; k++)
        action->phases[directions[k]] += phases[k];
    return true;
}

/* Chroma applies twisted boundaries before smearing, after each step and once more at the end. A phase on all
 * links of a direction passes through the smearing. */
static void repeat_twist(const struct xml_input *in, const xmlNode *state, int times, qv_action *action)
{
    xml_log(in, state, LOG_WARNING, "as in Chroma, a stout state applies twisted boundaries %d times over",
            times);
    for (int mu = 0; mu < 4; mu++) {
        if (action->boundary[mu] == 0)
            chroma_unsupported(in, state, "a twisted boundary of 0 in a stout state");
        action->phases[mu] *= times;
        action->boundary[mu] = pow(action->boundary[mu], times);
    }
}

void read_chroma_state(const struct xml_input *in, const xmlNode *group, struct task *task,
                       struct solve_spec *spec)
{
    enum { SIMPLE, PERIODIC, SMEARED };
    qv_action *action = &spec->action;
    const xmlNode *state = chroma_optional(in, group, "FermState");
    if (chroma_set_aside(in))
        return;
    const int links = chroma_choice(in, xml_required(in, state, "Name"),
                                    NAMES("SIMPLE_FERM_STATE", "PERIODIC_FERM_STATE", "STOUT_FERM_STATE"));
    if (links == SMEARED)
        read_chroma_stout_state(in, state, &task->link_smearing);
    if (chroma_set_aside(in) && !xml_optional(in, state, "FermionBC"))
        return;
    if (links == PERIODIC) {
        read_signs(in, NULL, action);
    } else {
        const bool is_twisted = read_boundary(in, state ? state : group, spec->chroma_boundary, action);
        if (is_twisted && links == SMEARED)
            repeat_twist(in, state, task->link_smearing.steps + 2, action);
    }
    chroma_set_aside(in);
}

/* Returns whether its couplings could be read. */
static bool read_action(const struct xml_input *in, const xmlNode *group, struct task *task,
                        struct solve_spec *spec)
{
    qv_action *action = &spec->action;
    const char *name = chroma_actions[chroma_choice(in, xml_required(in, group, "FermAct"), chroma_actions)];
    if (strstr(name, "DWF") || strstr(name, "NEF")) {
        read_chroma_walls(in, group, strstr(name, "NEF") != NULL, spec);
    } else if (strstr(name, "PARWILSON")) {
        read_chroma_mass(in, group, action);
        xml_reals(in, xml_required(in, group, "H"), &action->twisted_mass, 1);
    } else {
        read_chroma_couplings(in, group, strstr(name, "CLOVER") != NULL, action);
    }
    const bool is_read = !chroma_set_aside(in);
    read_chroma_state(in, group, task, spec);
    return is_read;
}

static enum spins read_spins(const struct xml_input *in, const xmlNode *parameters, int version)
{
    if (version >= 9)
        return xml_choice(in, xml_required(in, parameters, "quarkSpinType"), NAMES("FULL", "UPPER", "LOWER"),
                          ALL_SPINS);
    bool upper = false;
    if (version >= 6)
        xml_flag(in, xml_required(in, parameters, "nonRelProp"), &upper);
    return upper ? UPPER_SPINS : ALL_SPINS;
}

static bool asks_for_observables(const struct xml_input *in, const xmlNode *parameters, int version)
{
    bool asks = true;
    if (version >= 7)
        xml_flag(in, (version == 7 ? xml_optional : xml_required)(in, parameters, "obsvP"), &asks);
    return asks;
}

/* Up to version 6 the boundary stands beside the action, and in version 4 the action's tags do too. */
void read_chroma_propagator(const struct xml_input *in, const xmlNode *parameters, struct task *task,
                            struct solve_spec *spec)
{
    const int version = chroma_version(in, parameters, 4, 10);
    spec->spins = read_spins(in, parameters, version);
    const xmlNode *boundary = xml_optional(in, parameters, "boundary");
    if (version >= 7 && boundary)
        xml_fail(in, boundary, "from version 7 on, <boundary> belongs in <FermionAction>");
    spec->chroma_action = version == 4 ? parameters : xml_required(in, parameters, "FermionAction");
    spec->chroma_boundary = version == 4 ? NULL : boundary;
    if (chroma_set_aside(in) && version < 4)
        return;
    const bool has_action = spec->chroma_action && read_action(in, spec->chroma_action, task, spec);
    read_chroma_solver(in, xml_required(in, parameters, "InvertParam"), has_action, spec);
    if (spec->kind == MOBIUS_ACTION &&
        (!asks_for_observables(in, parameters, version) || spec->spins != ALL_SPINS))
        spec->wall_report = ONLY_MIDPOINT;
    chroma_pass_over(parameters, NAMES("InvertParam", "obsvP", "numRetries"));
}
