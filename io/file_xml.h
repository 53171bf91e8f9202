/* The XML in files' headers, and the stamp on everything that Quiver writes. */
#ifndef IO_FILE_XML_H
#define IO_FILE_XML_H

#include "io/field_file.h"

#define XML_DECLARATION "<?xml version=\"1.0\" encoding=\"UTF-8\"?>"

/* Raise it when a reader of today's files would misread the new ones. */
#define FORMAT_VERSION "1"

struct short_text {
    char text[256];
};

/* An element <quiver> with the versions, the digest of the inputs and what is known to hold of the field;
 * and a document that holds just that. */
struct short_text stamp_xml(const struct field_file *output);
struct short_text file_xml(const struct field_file *output);

/* Takes the stamp from a file's XML, if there is one. */
void take_stamp(struct field_header *header, const char *xml, struct status *status);

/* Refuses a version that is not FORMAT_VERSION. */
int check_format_version(const char *version, struct status *status);

/* The text after <tag>, or "". Real files hold XML that no parser takes, so this only looks for the tag. */
const char *tag_value(struct short_text *value, const char *xml, const char *tag);

#endif
