#include "job/xml/xml_memory.h"

#include <libxml/parser.h>
#include <stdlib.h>
#include <string.h>

enum { RESERVE_BYTES = 32 << 20 };

static void *reserve;
static size_t missing_bytes;

static void *reallocate(void *old, size_t bytes)
{
    void *block = realloc(old, bytes);
    if (block || !bytes)
        return block;
    missing_bytes = bytes;
    free(reserve);
    reserve = NULL;
    return realloc(old, bytes);
}

static void *allocate(size_t bytes)
{
    return reallocate(NULL, bytes);
}

static char *duplicate(const char *text)
{
    char *copy = allocate(strlen(text) + 1);
    return copy ? memcpy(copy, text, strlen(text) + 1) : NULL;
}

static void print_nothing(void *context, const char *format, ...)
{
    (void)context;
    (void)format;
}

void xml_memory_start(void)
{
    missing_bytes = 0;
    if (!reserve)
        reserve = allocate(RESERVE_BYTES);
    xmlMemSetup(free, allocate, reallocate, duplicate);
    xmlSetGenericErrorFunc(NULL, print_nothing);
}

int xml_memory_check(struct status *status)
{
    if (missing_bytes && status->code != MACHINE_FAILED) {
        status_clear(status);
        status_fail(status, MACHINE_FAILED, "out of host memory: %zu bytes were needed for XML",
                    missing_bytes);
    }
    return status->code;
}

char *xml_format(const char *format, va_list arguments)
{
    va_list again;
    va_copy(again, arguments);
    const size_t size = (size_t)vsnprintf(NULL, 0, format, arguments) + 1;
    char *text = xmlMalloc(size);
    if (text)
        vsnprintf(text, size, format, again);
    va_end(again);
    return text;
}
