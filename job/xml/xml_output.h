/* Builds XML trees. Every function takes a NULL parent, and then adds nothing. */
#ifndef JOB_XML_XML_OUTPUT_H
#define JOB_XML_XML_OUTPUT_H

#include "lib/base/status.h"

#include <libxml/tree.h>

/* The root element of a new document, which xml_discard frees. */
xmlNode *xml_new_root(const char *name);
void xml_discard(xmlNode *root);

/* The same for the document that `text` is; NULL if it is none, or is NULL. */
xmlNode *xml_parse(const char *text);

/* The whole document, for xmlFree; NULL if memory ran out. */
char *xml_serialise(const xmlNode *root);

xmlNode *xml_add(xmlNode *parent, const char *name);

/* The text is escaped as needed. */
xmlNode *xml_add_text(xmlNode *parent, const char *name, const char *format, ...) PRINTF_LIKE(3);

/* With as few digits as keep each value exact. */
void xml_add_reals(xmlNode *parent, const char *name, const double *values, int count);

/* An <elem> with <re> and <im> for each pair of `parts`. */
void xml_add_complexes(xmlNode *parent, const char *name, const double *parts, int count);

/* Copies of an element, or of those within it. It may be NULL. */
void xml_add_copy(xmlNode *parent, const xmlNode *original);
void xml_add_children(xmlNode *parent, const xmlNode *original);

/* An element that holds `text`: as XML if it is that, and else as text. NULL leaves it empty. */
void xml_add_document(xmlNode *parent, const char *name, const char *text);

#endif
