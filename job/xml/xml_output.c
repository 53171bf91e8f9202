#include "job/xml/xml_output.h"

#include "job/xml/xml_memory.h"

#include <libxml/chvalid.h>
#include <libxml/parser.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

xmlNode *xml_new_root(const char *name)
{
    xmlDoc *document = xmlNewDoc(BAD_CAST "1.0");
    if (document)
        xmlDocSetRootElement(document, xmlNewNode(NULL, BAD_CAST name));
    return xmlDocGetRootElement(document);
}

void xml_discard(xmlNode *root)
{
    if (root)
        xmlFreeDoc(root->doc);
}

xmlNode *xml_parse(const char *text)
{
    const int quietly = XML_PARSE_NONET | XML_PARSE_NOBLANKS | XML_PARSE_NOERROR | XML_PARSE_NOWARNING;
    xmlDoc *document = text ? xmlReadMemory(text, (int)strlen(text), NULL, NULL, quietly) : NULL;
    if (document && !document->intSubset)
        return xmlDocGetRootElement(document);
    xmlFreeDoc(document);
    return NULL;
}

char *xml_serialise(const xmlNode *root)
{
    xmlChar *text = NULL;
    int size;
    if (root)
        xmlDocDumpFormatMemoryEnc(root->doc, &text, &size, "UTF-8", 1);
    return (char *)text;
}

xmlNode *xml_add(xmlNode *parent, const char *name)
{
    return xmlNewChild(parent, NULL, BAD_CAST name, NULL);
}

/* libxml2 also decodes overlong forms, and those that begin with a continuation byte. */
static bool is_proper_utf8(const xmlChar *start, int bytes, int code)
{
    const int shortest = code < 0x80 ? 1 : code < 0x800 ? 2 : code < 0x10000 ? 3 : 4;
    return bytes == shortest && (*start & 0xc0) != 0x80;
}

/* File names and other programs' records may hold bytes that XML cannot. */
static xmlNode *add_any_bytes(xmlNode *parent, const char *name, char *text)
{
    const xmlChar *end = BAD_CAST text + strlen(text);
    for (xmlChar *c = BAD_CAST text; c < end;) {
        int bytes = (int)(end - c);
        const int code = xmlGetUTF8Char(c, &bytes);
        if (code > 0 && xmlIsCharQ(code) && is_proper_utf8(c, bytes, code))
            c += bytes;
        else
            *c++ = '?';
    }
    return xmlNewTextChild(parent, NULL, BAD_CAST name, BAD_CAST text);
}

xmlNode *xml_add_text(xmlNode *parent, const char *name, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = parent ? xml_format(format, arguments) : NULL;
    va_end(arguments);
    xmlNode *node = text ? add_any_bytes(parent, name, text) : NULL;
    xmlFree(text);
    return node;
}

/* With the fewest digits that keep it exact, of which 17 always do. */
static void print_real(char *text, size_t size, const char *before, double value)
{
    for (int digits = 15; digits <= 17; digits++) {
        snprintf(text, size, "%s%.*g", before, digits, value);
        if (strtod(text, NULL) == value)
            return;
    }
}

void xml_add_reals(xmlNode *parent, const char *name, const double *values, int count)
{
    xmlNode *node = xml_add(parent, name);
    for (int i = 0; node && i < count; i++) {
        char text[32];
        print_real(text, sizeof text, i ? " " : "", values[i]);
        xmlNodeAddContent(node, BAD_CAST text);
    }
}

void xml_add_complexes(xmlNode *parent, const char *name, const double *parts, int count)
{
    xmlNode *list = xml_add(parent, name);
    for (int i = 0; list && i < count; i++) {
        xmlNode *number = xml_add(list, "elem");
        xml_add_reals(number, "re", &parts[2 * i], 1);
        xml_add_reals(number, "im", &parts[2 * i + 1], 1);
    }
}

void xml_add_copy(xmlNode *parent, const xmlNode *original)
{
    if (parent && original)
        xmlAddChild(parent, xmlDocCopyNode((xmlNode *)original, parent->doc, 1));
}

void xml_add_children(xmlNode *parent, const xmlNode *original)
{
    for (xmlNode *child = xmlFirstElementChild((xmlNode *)original); child;
         child = xmlNextElementSibling(child))
        xml_add_copy(parent, child);
}

void xml_add_document(xmlNode *parent, const char *name, const char *text)
{
    xmlNode *root = parent ? xml_parse(text) : NULL;
    if (text && !root)
        xml_add_text(parent, name, "%s", text);
    else
        xml_add_copy(xml_add(parent, name), root);
    xml_discard(root);
}
