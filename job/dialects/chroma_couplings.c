#include "job/dialects/chroma_couplings.h"

#include "job/dialects/chroma_tags.h"

#include <math.h>

void read_chroma_mass(const struct xml_input *in, const xmlNode *group, qv_action *action)
{
    const xmlNode *mass = chroma_optional(in, group, "Mass"), *kappa = chroma_optional(in, group, "Kappa");
    xml_mass(in, group, mass, kappa, &action->mass);
}

bool read_chroma_anisotropy(const struct xml_input *in, const xmlNode *group, qv_action *action)
{
    const xmlNode *anisotropy = chroma_optional(in, group, "AnisoParam");
    bool anisotropic = false;
    xml_flag(in, xml_required(in, anisotropy, "anisoP"), &anisotropic);
    if (anisotropic) {
        xml_ints(in, xml_required(in, anisotropy, "t_dir"), &action->time_direction, 1, 0, 3);
        xml_positive(in, xml_required(in, anisotropy, "xi_0"), &action->xi0);
        xml_positive(in, chroma_optional(in, anisotropy, "nu"), &action->nu);
    }
    chroma_pass_over(anisotropy, NAMES("t_dir", "xi_0", "nu"));
    return anisotropic;
}

void read_chroma_couplings(const struct xml_input *in, const xmlNode *group, bool clover, qv_action *action)
{
    read_chroma_mass(in, group, action);
    const bool anisotropic = read_chroma_anisotropy(in, group, action);
    if (!clover)
        return;
    chroma_pass_over(group, NAMES("u0", "MaxNorm"));
    xml_reals(in, xml_required(in, group, anisotropic ? "clovCoeffR" : "clovCoeff"), &action->csw, 1);
    if (anisotropic)
        xml_reals(in, xml_required(in, group, "clovCoeffT"), &action->csw_time, 1);
    const xmlNode *twist = chroma_optional(in, group, "TwistedM");
    double shift = 0;
    xml_reals(in, twist, &shift, 1);
    if (shift != 0)
        xml_fail(in, twist,
                 "<TwistedM> is not supported: in Chroma it acts on odd sites only, and is no twisted mass");
}

bool differ_as_typed(double a, double b)
{
    return fabs(a - b) > 1e-6 * (1 + fabs(a)); /* a kappa and its mass are seldom typed to all digits */
}

bool differ_in_anisotropy(const qv_action *a, const qv_action *b)
{
    return differ_as_typed(a->xi0, b->xi0) || differ_as_typed(a->nu, b->nu) ||
           (a->xi0 != 1 && a->time_direction != b->time_direction);
}
