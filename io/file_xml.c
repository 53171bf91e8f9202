#include "io/file_xml.h"

#include "lib/base/text.h"

#include <inttypes.h>
#include <stdlib.h>

struct short_text stamp_xml(const struct field_file *output)
{
    struct short_text xml;
    snprintf(xml.text, sizeof xml.text,
             "<quiver><version>" PACKAGE_VERSION "</version><format_version>" FORMAT_VERSION
             "</format_version><inputs>%016" PRIx64 "</inputs>%s%s</quiver>",
             output->inputs, output->is_in_su3 ? "<su3>true</su3>" : "",
             output->has_checked_tails ? "<tails>checked</tails>" : "");
    return xml;
}

struct short_text file_xml(const struct field_file *output)
{
    struct short_text xml;
    snprintf(xml.text, sizeof xml.text, XML_DECLARATION "<file>%.160s</file>", stamp_xml(output).text);
    return xml;
}

int check_format_version(const char *version, struct status *status)
{
    if (strcmp(version, FORMAT_VERSION) != 0)
        status_fail(status, BAD_INPUT,
                    "it has the format version \"%s\", and this Quiver reads only " FORMAT_VERSION, version);
    return status->code;
}

void take_stamp(struct field_header *header, const char *xml, struct status *status)
{
    struct short_text value;
    const char *stamp = xml ? strstr(xml, "<quiver>") : NULL;
    if (!stamp || check_format_version(tag_value(&value, stamp, "format_version"), status))
        return;
    header->is_stamped = true;
    header->is_in_su3 = !strcmp(tag_value(&value, stamp, "su3"), "true");
    header->has_checked_tails = !strcmp(tag_value(&value, stamp, "tails"), "checked");
    header->inputs = strtoull(tag_value(&value, stamp, "inputs"), NULL, 16);
}

const char *tag_value(struct short_text *value, const char *xml, const char *tag)
{
    snprintf(value->text, sizeof value->text, "<%s>", tag);
    const char *start = strstr(xml, value->text);
    start = start ? start + strlen(value->text) : "";
    snprintf(value->text, sizeof value->text, "%.*s", (int)strcspn(start, "<"), start);
    return trimmed(value->text);
}
