#include "job/dialects/chroma_blockers.h"

#include "job/dialects/chroma_actions.h"
#include "job/xml/spelling.h"

#include <string.h>

/* What follows "FILE:LINE: ". */
static const char *cause_in(const struct xml_input *in, const char *message)
{
    const char *blank = strlen(message) > strlen(in->path) ? strchr(message + strlen(in->path), ' ') : NULL;
    return blank ? blank : message;
}

bool chroma_set_aside(const struct xml_input *in)
{
    struct blockers *blockers = in->blockers;
    if (in->status->code != BAD_INPUT)
        return in->status->code;
    const struct status fault = *in->status;
    status_clear(in->status);
    blockers->count++;
    int n = 0;
    while (n < blockers->distinct &&
           strcmp(cause_in(in, blockers->message[n]), cause_in(in, fault.message)) != 0)
        n++;
    if (n == blockers->distinct && n < MAX_BLOCKERS)
        blockers->message[blockers->distinct++] = xml_string(in, "%s", fault.message);
    return true;
}

static bool has_solve_for_plug_in(const struct xml_input *job, const xmlNode *root)
{
    const struct xml_input in = XML_QUIET_INPUT(job->document);
    const xmlNode *node = root;
    while (node && !(xml_is(node, "FermAct") && plug_in_serves(&in, node->parent)))
        node = xml_next_within(root, node, true);
    return node != NULL;
}

static const char *advice_on(const struct xml_input *in, const xmlNode *root)
{
    if (in->blockers->needs_chroma && has_solve_for_plug_in(in, root))
        return "; Chroma itself can run such a job with Quiver's plug-in (docs/plugin.md)";
    return in->blockers->has_unsupported ? "; docs/chroma.md lists what is supported" : "";
}

int chroma_raise_blockers(const struct xml_input *in, const xmlNode *root)
{
    enum { ROOM = MESSAGE_SIZE - 200 }; /* the rest is for the advice */
    const struct blockers *blockers = in->blockers;
    if (!blockers->distinct || in->status->code)
        return in->status->code;
    const char *list = blockers->message[0];
    int listed = 1;
    for (; listed < blockers->distinct && strlen(list) + strlen(blockers->message[listed]) < ROOM; listed++)
        list = xml_string(in, "%s; %s", list, blockers->message[listed]);
    for (int n = listed; n < blockers->distinct; n++)
        status_log(in->status, LOG_WARNING, "%s", blockers->message[n]);
    const char *more = listed < blockers->distinct ? "; the warnings above name more" : "";
    return status_fail(in->status, BAD_INPUT, "%s%s%s", list, more, advice_on(in, root));
}

/* The plug-in brings no action and no solver but Quiver's own. */
void chroma_unsupported(const struct xml_input *in, const xmlNode *node, const char *what)
{
    if (in->status->code)
        return;
    in->blockers->has_unsupported = true;
    in->blockers->needs_chroma |= !xml_is(node, "FermAct") && !xml_is(node, "invType");
    xml_fail(in, node, "%.160s is not supported", what);
}

void chroma_refuse(const struct xml_input *in, const xmlNode *node)
{
    if (node)
        chroma_unsupported(in, node, xml_string(in, "<%s> %s", node->name, xml_text(in, node)));
}

int chroma_choice(const struct xml_input *in, const xmlNode *node, const char *const *names)
{
    const char *value = xml_text(in, node);
    for (int n = 0; names[n]; n++)
        if (!strcmp(value, names[n]))
            return n;
    if (!node)
        return 0;
    const bool is_task = xml_is(node, "Name") && xml_is(node->parent, "elem");
    const char *what = is_task ? xml_string(in, "the task %s", value)
                               : xml_string(in, "<%s> %s", node->name, value),
               *nearest = nearest_name(value, names);
    if (is_slip_for(value, nearest))
        xml_fail(in, node, "%.160s is not supported: did you mean \"%s\"?", what, nearest);
    else
        chroma_unsupported(in, node, what);
    return 0;
}
