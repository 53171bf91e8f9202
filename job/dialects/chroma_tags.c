#include "job/dialects/chroma_tags.h"

#include "job/dialects/chroma_blockers.h"
#include "job/xml/spelling.h"

#include <stdio.h>
#include <string.h>

static xmlNode *first_child(const xmlNode *parent)
{
    return xmlFirstElementChild((xmlNode *)parent);
}

/* noLinkSmearing and AnisoParamOff are turned off on purpose; AnisoParams, Aniso and anisoParam are not. */
static bool is_near_miss(const xmlNode *element, const char *name)
{
    enum { LEAST_STEM = 5 };
    const char *word = (const char *)element->name, *within = strstr(word, name);
    const size_t length = strlen(word);
    if (within) {
        const bool has_lower_case_tail =
            within == word &&
            strspn(word + strlen(name), "abcdefghijklmnopqrstuvwxyz") == length - strlen(name);
        return has_lower_case_tail && (strlen(name) >= LEAST_STEM || is_slip_for(word, name));
    }
    const bool is_cut_short = length >= LEAST_STEM && !strncmp(word, name, length);
    return is_cut_short || is_slip_for(word, name);
}

/* Published jobs are full of these, also in groups that have no use for them. */
static bool says_nothing(const xmlNode *element)
{
    if (xml_is(element, "annotation") || xml_is(element, "version") || xml_is(element, "nrow"))
        return true;
    const struct xml_input in = XML_QUIET_INPUT(element->doc);
    return xml_is(element, "Displacement") &&
           !strcmp(xml_text(&in, xml_optional(&in, element, "DisplacementType")), "NONE");
}

static void refuse_near_miss(const struct xml_input *in, const xmlNode *element, const char *name)
{
    xml_fail(in, element, "Chroma would ignore <%s>: did you mean <%s>? To turn it off, call it <no%s>",
             element->name, name, name);
}

const xmlNode *chroma_optional(const struct xml_input *in, const xmlNode *parent, const char *name)
{
    const xmlNode *found = xml_optional(in, parent, name);
    for (xmlNode *child = first_child(found ? NULL : parent); child; child = xmlNextElementSibling(child))
        if (!xml_is_read(child) && is_near_miss(child, name))
            refuse_near_miss(in, child, name);
    return found;
}

int chroma_version(const struct xml_input *in, const xmlNode *group, int oldest, int newest)
{
    int version = newest;
    xml_ints(in, xml_required(in, group, "version"), &version, 1, oldest, newest);
    return version;
}

const xmlNode *chroma_next_elem(const struct xml_input *in, const xmlNode *list, const xmlNode *previous)
{
    xmlNode *next = previous ? xmlNextElementSibling((xmlNode *)previous) : first_child(list);
    for (; next && !xml_is(next, "elem"); next = xmlNextElementSibling(next)) {
        if (is_near_miss(next, "elem") || xml_is(next, "element"))
            refuse_near_miss(in, next, "elem");
        else if (first_child(next) && !says_nothing(next))
            xml_log(in, next, LOG_WARNING, "<%s> is no <elem>, so it is ignored, as in Chroma", next->name);
        chroma_set_aside(in);
    }
    return next;
}

static void pass_over_group(const xmlNode *group)
{
    for (const xmlNode *node = group; node; node = xml_next_within(group, node, true))
        if (node->parent != group || !xml_is(node, "AnisoParam"))
            xml_mark_read(node);
}

void chroma_pass_over(const xmlNode *parent, const char *const *names)
{
    for (; *names; names++)
        for (xmlNode *child = first_child(parent); child; child = xmlNextElementSibling(child))
            if (xml_is(child, *names))
                pass_over_group(child);
}

static bool is_task(const xmlNode *element)
{
    const xmlNode *child = first_child(element);
    while (child && !xml_is(child, "Name"))
        child = xmlNextElementSibling((xmlNode *)child);
    return child && xml_is(element, "elem");
}

static bool changes_physics(const xmlNode *element)
{
    for (const char *const *name = NAMES("FermionAction", "AnisoParam", "FermState", "FermionBC", "boundary",
                                         "SmearingParam", "LinkSmearing", "Displacement", "GaugeState");
         *name; name++)
        if (xml_is(element, *name))
            return !says_nothing(element);
    return false;
}

/* What nobody has read is not entered, since it may be turned off on purpose. */
void chroma_refuse_strays(const struct xml_input *in, const xmlNode *group)
{
    for (xmlNode *node = first_child(group); node; node = xml_next_within(group, node, xml_is_read(node))) {
        const bool is_listed = xml_is(node->parent, "InlineMeasurements");
        if (xml_is_read(node))
            continue;
        if (is_task(node) && !is_listed)
            xml_fail(in, node,
                     "Chroma would ignore a task within <%s>: move it into <InlineMeasurements>. To turn it "
                     "off, call it <noelem>",
                     node->parent->name);
        else if (changes_physics(node) && is_task(node->parent))
            xml_fail(in, node,
                     "Chroma would ignore <%s> beside <Param>: move it to its place within. To turn it off, "
                     "call it <no%s>",
                     node->name, node->name);
        else if (!is_task(group) && !is_listed && (changes_physics(node) || is_task(first_child(node))))
            xml_log(in, node, LOG_WARNING, "<%s> in <%s> is ignored, as in Chroma", node->name,
                    node->parent->name);
        chroma_set_aside(in);
    }
}

void chroma_warn_of_unread(const struct xml_input *in, const xmlNode *group)
{
    char list[MESSAGE_SIZE] = "";
    const xmlNode *first = NULL;
    for (xmlNode *node = first_child(group); node; node = xml_next_within(group, node, xml_is_read(node))) {
        if (xml_is_read(node) || says_nothing(node))
            continue;
        snprintf(list + strlen(list), sizeof list - strlen(list), "%s<%s> in <%s>", first ? ", " : "",
                 node->name, node->parent->name);
        if (!first)
            first = node;
    }
    if (first)
        xml_log(in, first, LOG_WARNING, "ignored, as in Chroma 3.44: %s", list);
}
