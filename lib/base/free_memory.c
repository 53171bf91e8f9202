#include "lib/base/free_memory.h"

#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* What follows `key` on the first line of a file that has it, or "". */
static char *entry_of(char line[PATH_MAX], const char *path, const char *key)
{
    FILE *file = fopen(path, "r");
    char *found = NULL;
    while (file && !found && fgets(line, PATH_MAX, file))
        found = strstr(line, key);
    if (file)
        fclose(file);
    line[found ? strcspn(line, "\n") : 0] = '\0';
    return found ? found + strlen(key) : line;
}

/* The number after `key` in a file. Infinity if there is none, as where a limit is "max". */
static double number_in(const char *path, const char *key)
{
    char line[PATH_MAX];
    const unsigned long long number = strtoull(entry_of(line, path, key), NULL, 10);
    return number ? (double)number : INFINITY;
}

/* The least limit of this process's group and those above it. Their use is left out: it is mostly
 * page cache. */
static double group_limit(const char *key, const char *root, const char *name)
{
    char line[PATH_MAX], path[2 * PATH_MAX];
    double limit = INFINITY;
    char *group = entry_of(line, "/proc/self/cgroup", key);
    for (char *end = strchr(group, '\0'); end; end = strrchr(group, '/')) { /* "/a/b", "/a", "" */
        *end = '\0';
        snprintf(path, sizeof path, "%s%s/%s", root, group, name);
        limit = fmin(limit, number_in(path, ""));
    }
    return limit;
}

double free_host_memory(void)
{
    const double version1 = group_limit(":memory:", "/sys/fs/cgroup/memory", "memory.limit_in_bytes");
    const double version2 = group_limit("0::", "/sys/fs/cgroup", "memory.max");
    return fmin(1024 * number_in("/proc/meminfo", "MemAvailable:"), fmin(version1, version2));
}
