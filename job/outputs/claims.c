#include "job/outputs/claims.h"

#include "io/staged_file.h"
#include "job/outputs/owner.h"
#include "job/outputs/paths.h"
#include "lib/base/text.h"
#include "lib/device/pool.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#define PREFIX ".quiver-claim-"

/* An owner touches its claims at the first interval, and is taken for dead after the second. One that is
 * alive gets the third to go away, as it may be dying, or be giving way itself. */
enum { BEAT_SECONDS = 10, DEAD_SECONDS = 120, GRACE_SECONDS = 2 };

struct claimed_file {
    const char *path; /* as the job names it */
    char *folder;     /* from malloc, with `name` behind it */
    const char *name; /* in the spelling of temporary files */
};

/* The job's files in one folder. */
struct group {
    const struct claimed_file *files;
    int count;
    const char *own_name;
};

void claims_add(struct claims *claims, const char *path, struct status *status)
{
    struct final_path final = final_path_of(path);
    char folder[PATH_MAX];
    if (is_stream(path) || obstacle_to_writing(path) || !realpath(folder_of_final_path(&final).text, folder))
        return;
    if (claims->count == claims->room) {
        struct claimed_file *more = reallocarray(claims->files, 2 * claims->room + 1, sizeof *more);
        if (!more) {
            status_fail(status, MACHINE_FAILED, "out of host memory for the job's files");
            return;
        }
        claims->files = more;
        claims->room = 2 * claims->room + 1;
    }
    spell_for_temporaries(final.text + final.name);
    char *text = allocate_handle(status, strlen(folder) + strlen(final.text + final.name) + 2);
    if (!text)
        return;
    char *name = stpcpy(text, folder) + 1;
    stpcpy(name, final.text + final.name);
    claims->files[claims->count++] = (struct claimed_file){.path = path, .folder = text, .name = name};
}

static int by_folder_and_name(const void *first, const void *second)
{
    const struct claimed_file *a = first, *b = second;
    const int order = strcmp(a->folder, b->folder);
    return order ? order : strcmp(a->name, b->name);
}

static struct group group_from(const struct claims *claims, int first)
{
    struct group group = {.files = claims->files + first, .own_name = claims->own_name};
    while (first + group.count < claims->count &&
           !strcmp(group.files[group.count].folder, group.files->folder))
        group.count++;
    return group;
}

static const struct claimed_file *find(const struct group *group, const char *name)
{
    const struct claimed_file key = {.folder = group->files->folder, .name = name};
    return bsearch(&key, group->files, group->count, sizeof key, by_folder_and_name);
}

static struct final_path within(const char *folder, const char *name)
{
    struct final_path path = {.name = (int)strlen(folder) + 1};
    if (snprintf(path.text, sizeof path.text, "%s/%s", folder, name) >= (int)sizeof path.text)
        path.text[0] = '\0';
    return path;
}

/* A claim holds its host's name and then the files' names, each with a NUL after it. All users may read it.
 */
static void write_claim(const struct group *group, struct status *status)
{
    const struct final_path path = within(group->files->folder, group->own_name);
    char host[HOST_NAME_MAX + 1] = "";
    gethostname(host, sizeof host - 1);
    FILE *file = fopen(path.text, "w");
    if (file) {
        fchmod(fileno(file), S_IRUSR | S_IWUSR | S_IRGRP | S_IROTH);
        fprintf(file, "%s%c", host, 0);
        for (int n = 0; n < group->count; n++)
            fprintf(file, "%s%c", group->files[n].name, 0);
    }
    if (!file || !close_stream(file))
        status_fail(status, MACHINE_FAILED, "%s: cannot write: %s", group->files->path, strerror(errno));
}

/* Another job's claim on one of the group's files. */
struct rival {
    const struct claimed_file *file; /* NULL: there is none */
    char claim[NAME_MAX + 1], host[HOST_NAME_MAX + 1];
    time_t touched;
};

/* Opening a file makes NFS look at it afresh. */
static struct rival read_claim(const struct group *group, const char *claim)
{
    struct rival rival = {0};
    struct stat facts = {0};
    char *word = NULL;
    size_t room = 0;
    FILE *file = fopen(within(group->files->folder, claim).text, "r");
    if (!file)
        return rival;
    fstat(fileno(file), &facts);
    rival.touched = facts.st_mtime;
    snprintf(rival.claim, sizeof rival.claim, "%s", claim);
    if (getdelim(&word, &room, '\0', file) > 0)
        snprintf(rival.host, sizeof rival.host, "%s", word);
    while (!rival.file && getdelim(&word, &room, '\0', file) > 0)
        rival.file = find(group, word);
    free(word);
    fclose(file);
    return rival;
}

/* Removes the claims of dead processes on the way. */
static struct rival find_rival(const struct group *group, struct status *status)
{
    struct rival rival = {0};
    DIR *folder = opendir(group->files->folder);
    if (!folder) {
        status_fail(status, BAD_INPUT, "cannot write %s safely: its folder cannot be read: %s",
                    group->files->path, strerror(errno));
        return rival;
    }
    for (const struct dirent *entry; !rival.file && (entry = readdir(folder));) {
        const char *name = entry->d_name;
        if (strncmp(name, PREFIX, strlen(PREFIX)) != 0 || !strcmp(name, group->own_name))
            continue;
        if (owner_state(name + strlen(PREFIX)) == OWNER_DEAD)
            unlinkat(dirfd(folder), name, 0);
        else
            rival = read_claim(group, name);
    }
    closedir(folder);
    return rival;
}

/* By the file system's clock, which need not be this machine's. */
static time_t time_in_folder(const struct group *group)
{
    struct stat facts = {0};
    struct status ignored = {0};
    const struct final_path own = within(group->files->folder, group->own_name);
    write_claim(&(struct group){.files = group->files, .own_name = group->own_name}, &ignored);
    stat(own.text, &facts);
    unlink(own.text);
    return facts.st_mtime;
}

static void pause_at_random(void)
{
    unsigned char chance = 0;
    if (getrandom(&chance, sizeof chance, 0) > 0)
        usleep(10000 + 400 * chance);
}

/* Returns false if the rival stays. */
static bool outwait(const struct group *group, const struct rival *rival, double began,
                    const struct status *status)
{
    if (owner_state(rival->claim + strlen(PREFIX)) != OWNER_ELSEWHERE) {
        pause_at_random();
        return wall_seconds() - began < GRACE_SECONDS;
    }
    const double silence = difftime(time_in_folder(group), rival->touched), since = wall_seconds();
    if (silence > BEAT_SECONDS && silence < DEAD_SECONDS)
        status_log(status, LOG_INFO,
                   "a job on %s has claimed %s; waiting up to %.0f s for a sign of its life", rival->host,
                   rival->file->path, DEAD_SECONDS - silence);
    while (fmax(0, silence) + wall_seconds() - since < DEAD_SECONDS) {
        pause_at_random();
        const struct rival now = read_claim(group, rival->claim);
        if (!now.file || now.touched != rival->touched)
            return !now.file;
        if (wall_seconds() - since > GRACE_SECONDS)
            sleep(1);
    }
    return !unlink(within(group->files->folder, rival->claim).text) || errno == ENOENT;
}

static int claim_group(const struct group *group, struct status *status)
{
    for (const double began = wall_seconds(); !status->code;) {
        struct rival rival = find_rival(group, status);
        if (!rival.file && !status->code) {
            write_claim(group, status);
            rival = find_rival(group, status);
            if (!rival.file && !status->code)
                break;
            unlink(within(group->files->folder, group->own_name).text);
        }
        if (rival.file && !outwait(group, &rival, began, status))
            status_fail(status, BAD_INPUT, "another job, on %s, is writing %s; its claim is %s", rival.host,
                        rival.file->path, within(group->files->folder, rival.claim).text);
    }
    return status->code;
}

static void remove_temporaries(const struct group *group)
{
    DIR *folder = opendir(group->files->folder);
    for (const struct dirent *entry; folder && (entry = readdir(folder));) {
        char stem[NAME_MAX + 1];
        snprintf(stem, sizeof stem, "%.*s", (int)stem_of_temporary(entry->d_name), entry->d_name);
        if (*stem && find(group, stem))
            unlinkat(dirfd(folder), entry->d_name, 0);
    }
    if (folder)
        closedir(folder);
}

static void *beat(void *user)
{
    struct claims *claims = user;
    while (sem_timedwait(&claims->is_over, &(struct timespec){.tv_sec = time(NULL) + BEAT_SECONDS}))
        for (int n = 0; n < claims->count; n += group_from(claims, n).count)
            utimensat(AT_FDCWD, within(claims->files[n].folder, claims->own_name).text, NULL, 0);
    return NULL;
}

static void start_heart(struct claims *claims, struct status *status)
{
    sigset_t all, before;
    sem_init(&claims->is_over, false, 0);
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    const int error = pthread_create(&claims->heart, NULL, beat, claims);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    claims->has_heart = !error;
    if (error)
        status_fail(status, MACHINE_FAILED, "cannot start a thread: %s", strerror(error));
}

/* Folders are claimed in one order, so two jobs never wait for each other. */
int claims_take(struct claims *claims, struct status *status)
{
    if (!claims->count || status->code)
        return status->code;
    snprintf(claims->own_name, sizeof claims->own_name, PREFIX "%s", owner_of_this_process().text);
    qsort(claims->files, claims->count, sizeof *claims->files, by_folder_and_name);
    start_heart(claims, status);
    while (claims->held < claims->count) {
        const struct group group = group_from(claims, claims->held);
        if (claim_group(&group, status))
            break;
        remove_temporaries(&group);
        claims->held += group.count;
    }
    return status->code;
}

int claims_confirm(const struct claims *claims, const char *path, struct status *status)
{
    const struct final_path final = final_path_of(path);
    if (claims->held && !is_stream(path) &&
        access(within(folder_of_final_path(&final).text, claims->own_name).text, F_OK))
        status_fail(status, BAD_INPUT, "this job's claim on %s is gone, so another job may be writing it",
                    path);
    return status->code;
}

void claims_release(struct claims *claims)
{
    if (claims->has_heart) {
        sem_post(&claims->is_over);
        pthread_join(claims->heart, NULL);
    }
    for (int n = 0; n < claims->held;) {
        const struct group group = group_from(claims, n);
        const struct final_path own = within(group.files->folder, claims->own_name);
        if (!access(own.text, F_OK))
            remove_temporaries(&group);
        unlink(own.text);
        n += group.count;
    }
    for (int n = 0; n < claims->count; n++)
        free(claims->files[n].folder);
    free(claims->files);
    *claims = (struct claims){0};
}
