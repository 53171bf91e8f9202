#include "job/dialects/short_momenta.h"

#include "lib/base/text.h"

#include <stdlib.h>
#include <string.h>

/* Commas may stand between momenta, or else between the components of each. */
static const char *separator_in(const struct xml_input *in, const char *text)
{
    int p[3];
    const char *before_comma = xml_string(in, "%.*s", (int)strcspn(text, ","), text);
    return !strchr(text, ';') && parse_ints(before_comma, p, 3) ? "," : ";";
}

static void add_momentum(const struct xml_input *in, const xmlNode *list, const char *text,
                         struct momentum_set *set)
{
    int p[3] = {0};
    if (!parse_ints(text, p, 3))
        xml_fail(in, list, "momenta has \"%s\", but needs three integers for each, as in \"0 0 0; 1 0 -1\"",
                 text);
    for (int axis = 0; axis < 3; axis++)
        if (p[axis] < -MAX_EXTENT || p[axis] > MAX_EXTENT)
            xml_fail(in, list, "momenta has the component %d, which is beyond any lattice", p[axis]);
    for (int n = 0; n < set->count; n++)
        if (memcmp(&set->listed[3 * n], p, sizeof p) == 0)
            xml_fail(in, list, "momenta has %d %d %d twice", p[0], p[1], p[2]);
    if (set->count == MAX_LISTED_MOMENTA)
        xml_fail(in, list, "momenta is over the limit of %d; momentum-squared gives more",
                 MAX_LISTED_MOMENTA);
    else
        memcpy(&set->listed[3 * set->count++], p, sizeof p);
}

struct momentum_set read_momenta(const struct xml_input *in, const xmlNode *element)
{
    const xmlNode *bound = xml_attribute(element, "momentum-squared"),
                  *list = xml_attribute(element, "momenta");
    struct momentum_set set = {0};
    if (bound && list)
        xml_fail(in, element, "<%s> takes only one of momentum-squared and momenta", element->name);
    xml_ints(in, bound, &set.max_square, 1, 0, MAX_MOMENTUM2);
    const char *text = xml_text(in, list), *separator = separator_in(in, text);
    while (*text && !in->status->code) {
        const int length = (int)strcspn(text, separator);
        add_momentum(in, list, xml_string(in, "%.*s", length, text), &set);
        text += length + (text[length] != 0);
    }
    return set;
}
