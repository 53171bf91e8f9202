#include "job/xml/xml_input.h"

#include "job/xml/spelling.h"
#include "job/xml/xml_memory.h"
#include "lib/base/text.h"
#include "lib/device/pool.h"

#include <errno.h>
#include <libxml/parser.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <zlib.h>

enum { MAX_JOB_BYTES = 16 << 20 };

static char *read_file(const char *path, size_t *size, struct status *status)
{
    FILE *file = fopen(path, "rb");
    char *text = file ? allocate_handle(status, MAX_JOB_BYTES + 1) : NULL;
    *size = text ? fread(text, 1, MAX_JOB_BYTES + 1, file) : 0;
    if (!file || ferror(file))
        status_fail(status, BAD_INPUT, "%s: cannot read the job: %s", path, strerror(errno));
    else if (*size == 0)
        status_fail(status, BAD_INPUT, "%s: the job is empty", path);
    else if (*size > MAX_JOB_BYTES)
        status_fail(status, BAD_INPUT, "%s: the job is over the limit of %d bytes", path, MAX_JOB_BYTES);
    if (file)
        fclose(file);
    return text;
}

static void take_parser_error(void *input, const xmlError *error)
{
    const struct xml_input *in = input;
    if (error->level >= XML_ERR_ERROR && strstr(error->message, "Excessive depth"))
        status_fail(in->status, BAD_INPUT, "%s:%d: the job is over the limit of %d nested elements", in->path,
                    error->line, error->int1);
    else if (error->level >= XML_ERR_ERROR)
        status_fail(in->status, BAD_INPUT, "%s:%d: malformed XML: %.*s", in->path, error->line,
                    (int)strcspn(error->message, "\n"), error->message);
}

/* Until libxml2 2.13 a parser could have no handler with data of its own. */
static xmlDoc *parse(struct xml_input *in, xmlParserCtxt *parser, const char *text, size_t size)
{
    const int options = XML_PARSE_NONET | XML_PARSE_NOBLANKS | XML_PARSE_BIG_LINES;
#if LIBXML_VERSION >= 21300
    xmlCtxtSetErrorHandler(parser, take_parser_error, in);
    return xmlCtxtReadMemory(parser, text, (int)size, in->path, NULL, options);
#else
    xmlSetStructuredErrorFunc(in, (xmlStructuredErrorFunc)take_parser_error);
    xmlDoc *document = xmlCtxtReadMemory(parser, text, (int)size, in->path, NULL, options);
    xmlSetStructuredErrorFunc(NULL, NULL);
    return document;
#endif
}

int xml_load(struct xml_input *in, const char *path, struct comm *comm)
{
    *in = (struct xml_input){.path = path, .status = comm->status};
    size_t size = 0;
    char *text = comm->rank == 0 ? read_file(path, &size, in->status) : NULL;
    const bool has_text = !comm_share_text(comm, &text, &size);
    xmlParserCtxt *parser = has_text ? xmlNewParserCtxt() : NULL;
    if (parser) {
        in->crc = crc32_z(0, BAD_CAST text, size);
        in->document = parse(in, parser, text, size);
    }
    if (!in->document)
        status_fail(in->status, MACHINE_FAILED, "%s: out of host memory for the job", path);
    else if (in->document->intSubset &&
             (in->document->intSubset->entities || in->document->intSubset->pentities))
        status_fail(in->status, BAD_INPUT, "%s: the job declares entities, which are not supported", path);
    else
        xmlDictSetLimit(in->document->dict, 0);
    xmlFreeParserCtxt(parser);
    free(text);
    return comm_agree(comm);
}

static long line_of(const xmlNode *node)
{
    return xmlGetLineNo(node->type == XML_ATTRIBUTE_NODE ? node->parent : node);
}

int xml_fail(const struct xml_input *in, const xmlNode *node, const char *format, ...)
{
    char cause[MESSAGE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    if (in->status->code)
        return in->status->code;
    return status_fail(in->status, BAD_INPUT, "%s:%ld: %s", in->path, line_of(node), cause);
}

void xml_log(const struct xml_input *in, const xmlNode *node, enum log_level level, const char *format, ...)
{
    char line[MESSAGE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    if (!in->status->code)
        status_log(in->status, level, "%s:%ld: %s", in->path, line_of(node), line);
}

int xml_blame(const struct xml_input *in, const xmlNode *node)
{
    const int code = in->status->code;
    if (code == BAD_INPUT || code == NOT_CONVERGED)
        status_locate(in->status, "%s:%ld", in->path, line_of(node));
    return code;
}

bool xml_is(const xmlNode *node, const char *name)
{
    return !strcmp((const char *)node->name, name);
}

const xmlNode *xml_optional(const struct xml_input *in, const xmlNode *parent, const char *name)
{
    const xmlNode *found = NULL;
    for (const xmlNode *child = parent ? parent->children : NULL; child; child = child->next) {
        if (child->type != XML_ELEMENT_NODE || !xml_is(child, name))
            continue;
        if (found)
            xml_fail(in, child, "<%s> has a second <%s>", parent->name, name);
        found = child;
        xml_mark_read(child);
    }
    return found;
}

const xmlNode *xml_required(const struct xml_input *in, const xmlNode *parent, const char *name)
{
    const xmlNode *found = xml_optional(in, parent, name);
    if (found || !parent)
        return found;
    for (xmlNode *child = xmlFirstElementChild((xmlNode *)parent); child;
         child = xmlNextElementSibling(child))
        if (!xml_is_read(child) && is_slip_for((const char *)child->name, name))
            xml_fail(in, child, "<%s> lacks <%s>, but has <%s>", parent->name, name, child->name);
    xml_fail(in, parent, "<%s> lacks <%s>", parent->name, name);
    return NULL;
}

bool xml_is_read(const xmlNode *element)
{
    return element->_private != NULL;
}

void xml_mark_read(const xmlNode *element)
{
    ((xmlNode *)element)->_private = (void *)element;
}

xmlNode *xml_next_within(const xmlNode *group, const xmlNode *node, bool enters)
{
    xmlNode *next = enters ? xmlFirstElementChild((xmlNode *)node) : NULL;
    for (; !next && node != group; node = node->parent)
        next = xmlNextElementSibling((xmlNode *)node);
    return next;
}

const xmlNode *xml_attribute(const xmlNode *element, const char *name)
{
    const xmlAttr *attribute = element ? element->properties : NULL;
    while (attribute && !xml_is((const xmlNode *)attribute, name))
        attribute = attribute->next;
    return (const xmlNode *)attribute;
}

const xmlNode *xml_required_attribute(const struct xml_input *in, const xmlNode *element, const char *name)
{
    const xmlNode *found = xml_attribute(element, name);
    if (element && !found)
        xml_fail(in, element, "<%s> lacks the attribute %s", element->name, name);
    return found;
}

const char *xml_text(const struct xml_input *in, const xmlNode *node)
{
    if (!node)
        return "";
    xmlChar *content = xmlNodeGetContent(node);
    const char *text =
        content ? (const char *)xmlDictLookup(in->document->dict, BAD_CAST trimmed((char *)content), -1)
                : NULL;
    xmlFree(content);
    if (!text || !*text)
        xml_fail(in, node, "%s is empty", node->name);
    return text ? text : "";
}

const char *xml_string(const struct xml_input *in, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = xml_format(format, arguments);
    va_end(arguments);
    const char *kept = text ? (const char *)xmlDictLookup(in->document->dict, BAD_CAST text, -1) : NULL;
    xmlFree(text);
    if (!kept)
        status_fail(in->status, MACHINE_FAILED, "%s: out of host memory for the job", in->path);
    return kept ? kept : "";
}

/* Word processors and papers have minus signs and blanks that look like the plain ones. */
static void refuse_lookalikes(const struct xml_input *in, const xmlNode *node, const char *text)
{
    for (const char *c = text; *c && !in->status->code; c++)
        if (*c & 0x80)
            xml_fail(
                in, node,
                "%s is \"%s\", which has a character outside ASCII, such as a typographic minus or blank",
                node->name, text);
}

void xml_reals(const struct xml_input *in, const xmlNode *node, double *values, int count)
{
    const char *text = xml_text(in, node);
    if (!node || parse_reals(text, values, count))
        return;
    refuse_lookalikes(in, node, text);
    if (strchr(text, ','))
        xml_fail(in, node,
                 "%s is \"%s\", where a comma is ambiguous: write decimal points, and blanks between numbers",
                 node->name, text);
    else if (count == 1)
        xml_fail(in, node, "%s is \"%s\", but must be a finite number", node->name, text);
    else
        xml_fail(in, node, "%s is \"%s\", but must be %d finite numbers", node->name, text, count);
}

void xml_ints(const struct xml_input *in, const xmlNode *node, int *values, int count, int least, int most)
{
    if (!node)
        return;
    const char *text = xml_text(in, node);
    bool valid = parse_ints(text, values, count);
    for (int i = 0; valid && i < count; i++)
        valid = values[i] >= least && values[i] <= most;
    if (valid)
        return;
    memset(values, 0, count * sizeof *values);
    refuse_lookalikes(in, node, text);
    if (count == 1)
        xml_fail(in, node, "%s is \"%s\", but must be an integer from %d to %d", node->name, text, least,
                 most);
    else
        xml_fail(in, node, "%s is \"%s\", but must be %d integers from %d to %d", node->name, text, count,
                 least, most);
}

void xml_flag(const struct xml_input *in, const xmlNode *node, bool *value)
{
    *value = xml_choice(in, node, NAMES("false", "true"), *value);
}

int xml_choice(const struct xml_input *in, const xmlNode *node, const char *const *names, int otherwise)
{
    return xml_choice_of(in, node, xml_text(in, node), names, otherwise);
}

int xml_choice_of(const struct xml_input *in, const xmlNode *node, const char *text, const char *const *names,
                  int otherwise)
{
    if (!node)
        return otherwise;
    for (int i = 0; names[i]; i++)
        if (!strcasecmp(text, names[i]))
            return i;
    xml_fail_unknown(in, node, (const char *)node->name, text, names);
    return otherwise;
}

int xml_fail_unknown(const struct xml_input *in, const xmlNode *node, const char *what, const char *name,
                     const char *const *names)
{
    char list[MESSAGE_SIZE] = "";
    const char *nearest = nearest_name(name, names);
    for (int i = 0; names[i]; i++)
        snprintf(list + strlen(list), sizeof list - strlen(list), "%s%s", i ? ", " : "", names[i]);
    if (nearest && 2 * edit_distance(name, nearest) <= (int)strlen(nearest))
        return xml_fail(in, node, "unknown %s \"%s\": did you mean \"%s\"?", what, name, nearest);
    return xml_fail(in, node, "unknown %s \"%s\" (valid here: %s)", what, name, nearest ? list : "none");
}

void xml_positive(const struct xml_input *in, const xmlNode *node, double *value)
{
    xml_reals(in, node, value, 1);
    if (node && !(*value > 0))
        xml_fail(in, node, "%s is %g, but must be positive", node->name, *value);
}

void xml_mass(const struct xml_input *in, const xmlNode *parent, const xmlNode *mass, const xmlNode *kappa,
              double *value)
{
    if (parent && !mass == !kappa)
        xml_fail(in, parent, "<%s> needs exactly one of mass and kappa", parent->name);
    xml_reals(in, mass, value, 1);
    xml_positive(in, kappa, value);
    if (kappa)
        *value = 0.5 / *value - 4;
}

void xml_tolerance(const struct xml_input *in, const xmlNode *node, double *value)
{
    xml_reals(in, node, value, 1);
    if (node && !(*value > 0 && *value < 1))
        xml_fail(in, node, "%s is %g, but must be between 0 and 1", node->name, *value);
}
