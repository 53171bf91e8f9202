#include "job/outputs/owner.h"

#include <errno.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <zlib.h>

struct line {
    char text[1024];
};

/* Empty if the file cannot be read. */
static struct line first_line(const char *path)
{
    struct line line = {""};
    FILE *file = fopen(path, "r");
    if (file && !fgets(line.text, sizeof line.text, file))
        line.text[0] = '\0';
    if (file)
        fclose(file);
    return line;
}

static unsigned long this_machine(void)
{
    const struct line boot = first_line("/proc/sys/kernel/random/boot_id");
    struct line names = {""};
    const ssize_t length = readlink("/proc/self/ns/pid", names.text, sizeof names.text / 2);
    gethostname(names.text + (length > 0 ? length : 0), sizeof names.text / 2 - 1);
    return crc32(crc32(0, (const Bytef *)boot.text, strlen(boot.text)), (const Bytef *)names.text,
                 strlen(names.text));
}

struct process {
    bool is_known, has_ended;
    unsigned long long start; /* in ticks since the boot */
};

/* Fields 3 and 22 of /proc/PID/stat; the second is a name in parentheses, which may hold anything. */
static struct process process_of(long pid)
{
    enum { STATE_FIELD = 3, START_FIELD = 22 };
    char path[32];
    snprintf(path, sizeof path, "/proc/%ld/stat", pid);
    const struct line line = first_line(path);
    const char *state = strrchr(line.text, ')'), *field = state;
    for (int number = STATE_FIELD; field && number <= START_FIELD; number++)
        field = strchr(field + 1, ' ');
    if (!field)
        return (struct process){0};
    return (struct process){
        .is_known = true, .has_ended = state[2] == 'Z', .start = strtoull(field, NULL, 10)};
}

struct owner owner_of_this_process(void)
{
    struct owner owner;
    snprintf(owner.text, sizeof owner.text, "%08lx-%ld-%llu", this_machine(), (long)getpid(),
             process_of(getpid()).start);
    return owner;
}

enum owner_state owner_state(const char *owner)
{
    char *end;
    const unsigned long machine = strtoul(owner, &end, 16);
    const long pid = *end == '-' ? strtol(end + 1, &end, 10) : 0;
    if (machine != this_machine() || pid <= 0 || *end != '-')
        return OWNER_ELSEWHERE;
    if (kill((pid_t)pid, 0) && errno == ESRCH)
        return OWNER_DEAD;
    const struct process process = process_of(pid);
    if (!process.is_known)
        return OWNER_ELSEWHERE;
    return process.has_ended || process.start != strtoull(end + 1, NULL, 10) ? OWNER_DEAD : OWNER_ALIVE;
}
