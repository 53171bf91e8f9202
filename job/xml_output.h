/* Builds XML trees. Every function takes a NULL parent, and then adds nothing. */
#ifndef JOB_XML_OUTPUT_H
#define JOB_XML_OUTPUT_H

#include "lib/status.h"

#include <libxml/tree.h>

/* The root element of a new document, which xml_discard frees. */
xmlNode *xml_new_root(const char *name);
void xml_discard(xmlNode *root);

/* The whole document, for xmlFree; NULL if memory ran out. */
char *xml_serialise(const xmlNode *root);

xmlNode *xml_add(xmlNode *parent, const char *name);

/* The text is escaped as needed. */
xmlNode *xml_add_text(xmlNode *parent, const char *name, const char *format, ...) PRINTF_LIKE(3);

/* With as few digits as keep each value exact. */
void xml_add_reals(xmlNode *parent, const char *name, const double *values, int count);

void xml_add_copy(xmlNode *parent, const xmlNode *original);

/* An element that holds `text`: as XML if it is that, and else as text. NULL leaves it empty. */
void xml_add_document(xmlNode *parent, const char *name, const char *text);

#endif
