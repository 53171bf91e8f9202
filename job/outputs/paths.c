#include "job/outputs/paths.h"

#include "io/mpi_path.h"
#include "io/staged_file.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

struct file_identity file_identity_of(const char *path)
{
    const struct final_path final = final_path_of(path);
    struct stat facts = {0};
    const char *rest = final.text; /* what the device and the inode do not tell */
    if (!stat(path, &facts))
        rest = "";
    else if (!stat(folder_of_final_path(&final).text, &facts))
        rest = final.text + final.name;
    struct file_identity identity;
    snprintf(identity.text, sizeof identity.text, "%llx:%llx/%s", (unsigned long long)facts.st_dev,
             (unsigned long long)facts.st_ino, rest);
    return identity;
}

bool is_same_file(const char *path, const char *other)
{
    return !strcmp(file_identity_of(path).text, file_identity_of(other).text);
}

bool has_contents(const char *path)
{
    struct stat facts;
    return !stat(path, &facts) && facts.st_size > 0;
}

static bool is_open_as(int descriptor, const struct stat *file)
{
    struct stat facts;
    return !fstat(descriptor, &facts) && facts.st_dev == file->st_dev && facts.st_ino == file->st_ino;
}

bool is_stream(const char *path)
{
    struct stat facts;
    return !stat(path, &facts) && (S_ISCHR(facts.st_mode) || S_ISFIFO(facts.st_mode) ||
                                   is_open_as(STDOUT_FILENO, &facts) || is_open_as(STDERR_FILENO, &facts));
}

const char *obstacle_to_writing(const char *path)
{
    const struct final_path final = final_path_of(path);
    struct stat facts;
    const bool exists = !stat(path, &facts);
    const int error = errno;
    if (exists && !S_ISREG(facts.st_mode))
        return "it is not a regular file";
    if (!final.text[final.name])
        return "it names no file";
    _Static_assert(MAX_FILE_NAME == 190, "the message states it");
    if (strlen(final.text + final.name) > MAX_FILE_NAME || strlen(basename(path)) > MAX_FILE_NAME)
        return "its name is over the limit of 190 bytes";
    if (!exists && error != ENOENT)
        return strerror(error);
    if (is_stream(path))
        return "the standard output or error goes there";
    if (exists && access(path, W_OK))
        return errno == EACCES ? "it is write-protected" : strerror(errno);
    if (access(folder_of_final_path(&final).text, W_OK | X_OK))
        return errno == ENOENT ? "its folder does not exist" : strerror(errno);
    return NULL;
}
