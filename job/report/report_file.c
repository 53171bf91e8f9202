#include "job/report/report_file.h"

#include "job/outputs/paths.h"
#include "lib/base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <libxml/xmlreader.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

FILE *report_file_open(struct staged_file *staged, const char *path, struct status *status)
{
    FILE *file = NULL;
    *staged = (struct staged_file){.path = path};
    if (is_stream(path))
        file = fopen(path, "a");
    else if (!staged_file_create(staged, path, 0, &(struct status){0}))
        file = fopen(staged->temporary, "w");
    if (!file)
        status_fail(status, MACHINE_FAILED, "cannot write the report %s: %s", path, strerror(errno));
    if (!file && staged->temporary[0])
        unlink(staged->temporary);
    return file;
}

void report_file_close(FILE *file, const struct staged_file *staged, struct status *status)
{
    struct status own = {0};
    if (!close_stream(file))
        status_fail(&own, MACHINE_FAILED, "cannot write: %s", strerror(errno));
    if (staged->temporary[0])
        staged_file_finish(staged, &own);
    if (own.code && status->code == CANCELLED)
        status_clear(status);
    if (own.code)
        status_fail(status, own.code, "the report %s: %s", staged->path, own.message);
}

static bool is_named(xmlTextReader *reader, const char *name)
{
    return xmlStrEqual(xmlTextReaderConstName(reader), BAD_CAST name);
}

/* False at the end, and where the XML breaks off. */
static bool next_element(xmlTextReader *reader)
{
    while (xmlTextReaderRead(reader) == 1)
        if (xmlTextReaderNodeType(reader) == XML_READER_TYPE_ELEMENT)
            return true;
    return false;
}

/* A report begins with <Input>, and a task's with <update_no>; no job does either. Only Quiver names itself
 * before the results. */
static enum earlier_file kind_of(xmlTextReader *reader)
{
    const bool has_root = next_element(reader);
    if (!has_root || !next_element(reader))
        return OTHER_FILE;
    if (!is_named(reader, "Input"))
        return is_named(reader, "update_no") ? TASK_REPORT : OTHER_FILE;
    while (next_element(reader) && !is_named(reader, "quiver"))
        if (is_named(reader, "InlineObservables"))
            return OTHER_REPORT;
    return OWN_REPORT;
}

static void ignore_error(void *user, const char *text, xmlParserSeverities severity,
                         xmlTextReaderLocatorPtr place)
{
    (void)user, (void)text, (void)severity, (void)place;
}

enum earlier_file earlier_file_at(const char *path)
{
    struct stat facts;
    if (stat(path, &facts) || !S_ISREG(facts.st_mode) || !facts.st_size || is_stream(path))
        return NO_EARLIER_FILE;
    const int descriptor = open(path, O_RDONLY);
    if (descriptor < 0)
        return OTHER_FILE;
    xmlTextReader *reader = xmlReaderForFd(descriptor, NULL, NULL, XML_PARSE_NONET | XML_PARSE_RECOVER);
    xmlTextReaderSetErrorHandler(reader, ignore_error, NULL);
    const enum earlier_file kind = kind_of(reader);
    xmlFreeTextReader(reader);
    close(descriptor);
    return kind;
}
