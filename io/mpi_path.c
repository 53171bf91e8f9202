#include "io/mpi_path.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

struct mpi_path mpi_path_open(const char *path)
{
    struct mpi_path own = {.descriptor = -1};
    const int length = snprintf(own.text, sizeof own.text, "%s%s", *path == '/' ? "" : "./", path);
    if (length < (int)sizeof own.text && !strchr(path, ':'))
        return own;
    const char *name = basename(path);
    if (strchr(name, ':')) {
        own.descriptor = open(path, O_PATH | O_CLOEXEC);
        snprintf(own.text, sizeof own.text, "/proc/self/fd/%d", own.descriptor);
        return own;
    }
    char folder[PATH_MAX];
    snprintf(folder, sizeof folder, "%.*s.", (int)(name - path), path);
    own.descriptor = open(folder, O_PATH | O_CLOEXEC);
    snprintf(own.text, sizeof own.text, "/proc/self/fd/%d/%s", own.descriptor, name);
    return own;
}

void mpi_path_close(const struct mpi_path *path)
{
    if (path->descriptor >= 0)
        close(path->descriptor);
}
