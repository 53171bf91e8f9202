#include "job/tasks/three_point/hadron_names.h"

#include "job/xml/xml_output.h"

#include <string.h>

/* Each sets some members of a struct hadron. */
#define UNPOLARISED(sign) .parity = (sign), .has_unpolarised_part = true
#define POLARISED .parity = 1, .polarisation = ALONG_Z
#define MIXED(sign) UNPOLARISED(sign), .polarisation = ALONG_Z
#define NUCLEON_WITH(quark, sign) \
    .kind = NUCLEON_HADRON, .line = (quark), .gamma = C_GAMMA5, .diquark_parity = (sign)
#define DELTA_WITH(quark) .kind = DELTA_HADRON, .line = (quark), .gamma = C_GAMMA, .is_lowered = true

/* A baryon without a parity takes <Projector> and <DiquarkSpin>. */
static const struct {
    const char *name;
    struct hadron hadron;
} hadrons[] = {
    {"a0-a0", {.gamma = 0}},
    {"a0-rho_x_1", {.gamma = 1}},
    {"a0-rho_y_1", {.gamma = 2}},
    {"a0-b1_z", {.gamma = 3}},
    {"a0-rho_z_1", {.gamma = 4}},
    {"a0-b1_y", {.gamma = 5}},
    {"a0-b1_x", {.gamma = 6}},
    {"a0-pion_2", {.gamma = 7}},
    {"a0-a0_2", {.gamma = 8}},
    {"a0-rho_x_2", {.gamma = 9}},
    {"a0-rho_y_2", {.gamma = 10}},
    {"a0-a1_z", {.gamma = 11}},
    {"a0-rho_z_2", {.gamma = 12}},
    {"a0-a1_y", {.gamma = 13}},
    {"a0-a1_x", {.gamma = 14}},
    {"a0-pion_1", {.gamma = GAMMA_5}},
    {"pion_1-pion_1", {.gamma = GAMMA_5, .has_pion_source = true}},
    {"pion", {.gamma = GAMMA_5, .has_pion_source = true}},
    {"NUCL_U_UNPOL", {NUCLEON_WITH(U_LINE, 0), UNPOLARISED(1)}},
    {"NUCL_D_UNPOL", {NUCLEON_WITH(D_LINE, 0), UNPOLARISED(1)}},
    {"NUCL_U_POL", {NUCLEON_WITH(U_LINE, 0), POLARISED}},
    {"NUCL_D_POL", {NUCLEON_WITH(D_LINE, 0), POLARISED}},
    {"NUCL_U_UNPOL_NONREL", {NUCLEON_WITH(U_LINE, 1), UNPOLARISED(1)}},
    {"NUCL_D_UNPOL_NONREL", {NUCLEON_WITH(D_LINE, 1), UNPOLARISED(1)}},
    {"NUCL_U_POL_NONREL", {NUCLEON_WITH(U_LINE, 1), POLARISED}},
    {"NUCL_D_POL_NONREL", {NUCLEON_WITH(D_LINE, 1), POLARISED}},
    {"NUCL_U_MIXED_NONREL", {NUCLEON_WITH(U_LINE, 1), MIXED(1)}},
    {"NUCL_D_MIXED_NONREL", {NUCLEON_WITH(D_LINE, 1), MIXED(1)}},
    {"NUCL_U_MIXED_NONREL_NEGPAR", {NUCLEON_WITH(U_LINE, -1), MIXED(-1)}},
    {"NUCL_D_MIXED_NONREL_NEGPAR", {NUCLEON_WITH(D_LINE, -1), MIXED(-1)}},
    {"XI_D_MIXED_NONREL", {NUCLEON_WITH(D_LINE, 1), MIXED(1)}},
    {"DELTA_U_UNPOL", {DELTA_WITH(U_LINE), UNPOLARISED(1)}},
    {"DELTA_D_UNPOL", {DELTA_WITH(D_LINE), UNPOLARISED(1)}},
    {"NUCL-NUCL_U", {.kind = NUCLEON_HADRON, .line = U_LINE}},
    {"NUCL-NUCL_D", {.kind = NUCLEON_HADRON, .line = D_LINE}},
};

_Static_assert(COUNT_OF(hadrons) < MAX_HADRON_NAMES, "there is room for all names");

void list_hadron_names(const char *names[MAX_HADRON_NAMES])
{
    for (int n = 0; n < COUNT_OF(hadrons); n++)
        names[n] = hadrons[n].name;
    names[COUNT_OF(hadrons)] = NULL;
}

static void read_projector(const struct xml_input *in, const xmlNode *group, struct hadron *baryon)
{
    static const struct hadron projectors[] = {
        {UNPOLARISED(1)}, {UNPOLARISED(-1)}, {POLARISED}, {MIXED(1)}, {MIXED(-1)}};
    const struct hadron *chosen =
        &projectors[xml_choice(in, xml_required(in, group, "name"),
                               NAMES("Tunpol", "TunpolNegPar", "Tpol", "Tmixed", "TmixedNegPar"), 0)];
    baryon->parity = chosen->parity;
    baryon->has_unpolarised_part = chosen->has_unpolarised_part;
    baryon->polarisation = chosen->polarisation;
}

/* A diquark's matrix comes twice in a correlator, so its sign is of no account. */
static void read_diquark(const struct xml_input *in, const xmlNode *group, struct hadron *baryon)
{
    static const struct {
        int gamma[3]; /* by <k>, if there are three */
        int parity;
        bool has_direction;
    } diquarks[] = {{.gamma = {C_GAMMA5}},
                    {.gamma = {C_GAMMA5}, .parity = 1},
                    {.gamma = {C_GAMMA5}, .parity = -1},
                    {.gamma = {13}},
                    {.gamma = {11, 8, 14}, .has_direction = true},
                    {.gamma = {11, 8, 14}, .has_direction = true, .parity = 1},
                    {.gamma = {3, 0, 6}, .has_direction = true}};
    const int n = xml_choice(in, xml_required(in, group, "name"),
                             NAMES("Cg5", "Cg5NR", "Cg5NRnegPar", "Cg5g4", "Cgk", "CgkNR", "Cg4gk"), 0);
    int k = 1;
    if (diquarks[n].has_direction)
        xml_ints(in, xml_required(in, group, "k"), &k, 1, 1, 3);
    baryon->gamma = diquarks[n].gamma[in->status->code ? 0 : k - 1];
    baryon->diquark_parity = diquarks[n].parity;
}

struct hadron hadron_named(const struct xml_input *in, const xmlNode *type)
{
    const char *names[MAX_HADRON_NAMES];
    list_hadron_names(names);
    struct hadron hadron = hadrons[xml_choice(in, type, names, 0)].hadron;
    if (hadron.kind != MESON_HADRON && !hadron.parity) {
        read_projector(in, xml_required(in, type->parent, "Projector"), &hadron);
        read_diquark(in, xml_required(in, type->parent, "DiquarkSpin"), &hadron);
    }
    return hadron;
}

struct hadron hadron_of_record(const struct xml_input *in, const char *record, const xmlNode *place)
{
    const struct xml_input *quiet = &XML_QUIET_INPUT(in->document);
    xmlNode *root = xml_parse(record);
    const xmlNode *group = xml_required(quiet, xml_required(quiet, root, "SeqSource"), "SeqSource");
    const xmlNode *type = xml_required(quiet, group, "SeqSourceType");
    const char *name = xml_text(quiet, type);
    const struct hadron hadron = hadron_named(quiet, type);
    if (quiet->status->code)
        xml_fail(in, place, "the sequential propagator's type \"%s\" is not supported", name);
    xml_discard(root);
    return hadron;
}
