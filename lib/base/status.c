#include "lib/base/status.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

int status_fail(struct status *status, enum outcome code, const char *format, ...)
{
    if (status->code)
        return status->code;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(status->message, sizeof status->message, format, arguments);
    va_end(arguments);
    return status->code = (int)code;
}

int status_locate(struct status *status, const char *format, ...)
{
    if (!status->code)
        return SUCCESS;
    char place[MESSAGE_SIZE], cause[MESSAGE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(place, sizeof place, format, arguments);
    va_end(arguments);
    memcpy(cause, status->message, sizeof cause);
    const enum outcome code = status->code;
    status_clear(status);
    return status_fail(status, code, "%s: %s", place, cause);
}

void status_clear(struct status *status)
{
    status->code = SUCCESS;
    status->message[0] = '\0';
}

void status_log(const struct status *status, enum log_level level, const char *format, ...)
{
    if (!status->log)
        return;
    char line[MESSAGE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    status->log(status->log_user, (int)level, line);
}

double wall_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}
