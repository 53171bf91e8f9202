#include "job/dialects/chroma_actions.h"

#include "dslash/mobius/action.h"
#include "job/xml/spelling.h"

#include <limits.h>
#include <string.h>

const char *const chroma_actions[] = {"WILSON",
                                      "UNPRECONDITIONED_WILSON",
                                      "UNPREC_SPACE_CPREC_TIME_WILSON",
                                      "ILUPREC_SPACE_CPREC_TIME_WILSON",
                                      "ILU2PREC_SPACE_CPREC_TIME_WILSON",
                                      "EO3DPREC_SPACE_CPREC_TIME_WILSON",
                                      "PARWILSON",
                                      "UNPRECONDITIONED_PARWILSON",
                                      "CLOVER",
                                      "SEOPREC_CLOVER",
                                      "UNPRECONDITIONED_CLOVER",
                                      "ILUPREC_SPACE_CPREC_TIME_CLOVER",
                                      "ILU2PREC_SPACE_CPREC_TIME_CLOVER",
                                      "EO3DPREC_SPACE_CPREC_TIME_CLOVER",
                                      "DWF",
                                      "UNPRECONDITIONED_DWF",
                                      "NEF",
                                      "UNPRECONDITIONED_NEF",
                                      NULL};

static bool has_unserved_slices(const struct xml_input *in, const xmlNode *action, const char *name)
{
    const xmlNode *former = xml_optional(in, action, "ChiralParam");
    int slices = 0;
    if (!strstr(name, "DWF") && !strstr(name, "NEF"))
        return false;
    xml_ints(in, xml_optional(in, former ? former : action, "N5"), &slices, 1, INT_MIN, INT_MAX);
    return slices < LEAST_SLICES || slices > MAX_SLICES || slices % 2;
}

bool plug_in_serves(const struct xml_input *in, const xmlNode *action)
{
    const char *name = xml_text(in, xml_optional(in, action, "FermAct"));
    const xmlNode *state = xml_optional(in, action, "FermState"),
                  *boundary = xml_optional(in, state ? state : action, "FermionBC");
    double shift = 0;
    xml_reals(in, xml_optional(in, action, "TwistedM"), &shift, 1);
    return !strcmp(name, nearest_name(name, chroma_actions)) && shift == 0 &&
           !has_unserved_slices(in, action, name) &&
           !strstr(xml_text(in, xml_optional(in, boundary, "FermBC")), "SCHROEDINGER_");
}
