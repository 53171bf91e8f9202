/* What a path leads to, and whether a file can be made there. */
#ifndef JOB_OUTPUTS_PATHS_H
#define JOB_OUTPUTS_PATHS_H

#include <limits.h>
#include <stdbool.h>

/* Text that is the same for all paths to one file, which need not exist. */
struct file_identity {
    char text[PATH_MAX + 40];
};

struct file_identity file_identity_of(const char *path);

/* A device, a pipe, or whatever the standard output or error goes to. Text is added to it in place. */
bool is_stream(const char *path);

/* Whether there is something to lose there: an empty file is as good as none. */
bool has_contents(const char *path);

/* Neither need exist. */
bool is_same_file(const char *path, const char *other);

/* Why a file could not be made at `path`, or NULL. */
const char *obstacle_to_writing(const char *path);

#endif
