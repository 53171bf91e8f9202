#include "job/dialects/short_ends.h"

static void read_displacement(const struct xml_input *in, const xmlNode *attribute,
                              struct displacement *displacement)
{
    int sites[3] = {0};
    xml_ints(in, attribute, sites, 3, -MAX_EXTENT, MAX_EXTENT);
    for (int mu = 0; mu < 3; mu++) {
        if (sites[mu] && displacement->length)
            xml_fail(in, attribute, "a displacement must lie along one axis, as \"0 0 2\" does");
        if (sites[mu])
            *displacement = (struct displacement){.direction = mu, .length = sites[mu]};
    }
}

static void read_boost(const struct xml_input *in, const xmlNode *attribute, double *components)
{
    xml_reals(in, attribute, components, 3);
    for (int mu = 0; attribute && mu < 3; mu++)
        if (fabs(components[mu]) > MAX_EXTENT)
            xml_fail(in, attribute, "%s has the component %g, which is beyond any lattice", attribute->name,
                     components[mu]);
}

/* Zero stays without a sign, for the records. */
static void reverse(double momentum[4])
{
    for (int mu = 0; mu < 4; mu++)
        momentum[mu] = 0 - momentum[mu];
}

void read_leaning(const struct xml_input *in, const xmlNode *element, struct source *quark)
{
    const xmlNode *momentum = xml_attribute(element, "momentum");
    read_displacement(in, xml_attribute(element, "displacement"), &quark->displacement);
    read_boost(in, xml_attribute(element, "boost"), quark->smearing.boost);
    int units[4] = {0};
    xml_ints(in, momentum, units, quark->profile == VOLUME ? 4 : 3, -MAX_EXTENT, MAX_EXTENT);
    /* A spectrum's weight exp(+i p x) takes what a wall of exp(-i p x) gives. */
    for (int mu = 0; mu < 4; mu++)
        quark->wave[mu] = quark->profile == VOLUME ? units[mu] : -units[mu];
}

bool read_antiquark(const struct xml_input *in, const xmlNode *element, const struct source *quark,
                    struct source *antiquark)
{
    const xmlNode *momentum = xml_attribute(element, "antiquark-momentum");
    *antiquark = *quark;
    antiquark->displacement = (struct displacement){0};
    read_boost(in, xml_attribute(element, "antiquark-boost"), antiquark->smearing.boost);
    reverse(antiquark->smearing.boost);
    reverse(antiquark->wave);
    int units[3] = {0};
    xml_ints(in, momentum, units, 3, -MAX_EXTENT, MAX_EXTENT);
    for (int mu = 0; momentum && mu < 3; mu++)
        antiquark->wave[mu] = units[mu];

    bool differs = quark->displacement.length != 0;
    for (int mu = 0; mu < 4; mu++)
        differs |= antiquark->smearing.boost[mu] != quark->smearing.boost[mu] ||
                   antiquark->wave[mu] != quark->wave[mu];
    return differs;
}
