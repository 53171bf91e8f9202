#include "job/outputs/journal.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#define OPENING "    <!-- done "

struct mark {
    char opening[sizeof OPENING - 1], key[16 + 1], bytes[12 + 1], crc[8], closing[sizeof " -->\n" - 1];
};

struct mark_text {
    char text[sizeof(struct mark) + 1];
};

static struct mark_text mark_of(uint64_t key, const char *entry, size_t bytes)
{
    struct mark_text mark;
    snprintf(mark.text, sizeof mark.text, OPENING "%016" PRIx64 " %012zx %08x -->\n", key,
             bytes & 0xffffffffffff, (uint32_t)crc32_z(key & UINT32_MAX, (const Bytef *)entry, bytes));
    return mark;
}

static uint64_t number_in(const char *digits, int room)
{
    char text[17];
    snprintf(text, sizeof text, "%.*s", room - 1, digits);
    return strtoull(text, NULL, 16);
}

struct key_text {
    char text[17];
};

static struct key_text text_of(uint64_t key)
{
    struct key_text name;
    snprintf(name.text, sizeof name.text, "%016" PRIx64, key);
    return name;
}

/* The first entry from `*at` on that its mark vouches for; `*at` goes behind it. The start is NULL at the
 * end. */
static struct span next_entry(const char **at, const char *end, uint64_t *key)
{
    const char *unclaimed = *at, *found = memmem(*at, end - *at, OPENING, strlen(OPENING));
    while (found && (size_t)(end - found) >= sizeof(struct mark)) {
        const struct mark *mark = (const struct mark *)found;
        const uint64_t bytes = number_in(mark->bytes, sizeof mark->bytes);
        *key = number_in(mark->key, sizeof mark->key);
        const bool has_room = bytes <= (size_t)(found - unclaimed);
        if (has_room && !memcmp(mark, mark_of(*key, found - bytes, bytes).text, sizeof *mark)) {
            *at = found + sizeof *mark;
            return (struct span){.start = found - bytes, .size = bytes + sizeof *mark};
        }
        unclaimed = found;
        found = memmem(found + 1, end - (found + 1), OPENING, strlen(OPENING));
    }
    return (struct span){0};
}

void journal_scan(struct journal *journal, struct span text)
{
    if (!journal->marks)
        journal->marks = xmlHashCreate(0);
    const char *at = text.start;
    uint64_t key;
    while (next_entry(&at, text.start + text.size, &key).start) {
        const char *mark = at - sizeof(struct mark);
        xmlHashUpdateEntry(journal->marks, BAD_CAST text_of(key).text, (void *)mark, NULL);
    }
}

void journal_read(struct journal *journal, const char *path, struct status *status)
{
    struct stat facts;
    if (stat(path, &facts) || !S_ISREG(facts.st_mode) || !facts.st_size)
        return;
    const int descriptor = open(path, O_RDONLY);
    const struct span text = {.start = mmap(NULL, facts.st_size, PROT_READ, MAP_PRIVATE, descriptor, 0),
                              .size = facts.st_size};
    if (text.start == MAP_FAILED) {
        status_fail(status, MACHINE_FAILED, "cannot read %s", path);
    } else {
        journal->files[journal->file_count++] = text;
        journal_scan(journal, text);
    }
    if (descriptor >= 0)
        close(descriptor);
}

struct span journal_find(const struct journal *journal, uint64_t key)
{
    const struct mark *mark = xmlHashLookup(journal->marks, BAD_CAST text_of(key).text);
    if (!mark)
        return (struct span){0};
    const size_t bytes = number_in(mark->bytes, sizeof mark->bytes);
    return (struct span){.start = (const char *)mark - bytes, .size = bytes + sizeof *mark};
}

void journal_settle(struct journal *journal, uint64_t key)
{
    if (!journal_find(journal, key).start)
        return;
    if (!journal->settled)
        journal->settled = xmlHashCreate(0);
    xmlHashUpdateEntry(journal->settled, BAD_CAST text_of(key).text, journal, NULL);
}

/* Of entries with one key, only the one that journal_find gives counts. */
int journal_put_unsettled(FILE *file, const struct journal *journal)
{
    int count = 0;
    for (const struct span *text = journal->files; text < journal->files + journal->file_count; text++) {
        const char *at = text->start;
        uint64_t key;
        for (struct span entry; (entry = next_entry(&at, text->start + text->size, &key)).start;) {
            if (xmlHashLookup(journal->settled, BAD_CAST text_of(key).text) ||
                journal_find(journal, key).start != entry.start)
                continue;
            count++;
            if (file)
                fwrite(entry.start, 1, entry.size, file);
        }
    }
    return count;
}

void journal_release(struct journal *journal)
{
    xmlHashFree(journal->settled, NULL);
    xmlHashFree(journal->marks, NULL);
    for (int n = 0; n < journal->file_count; n++)
        munmap((void *)journal->files[n].start, journal->files[n].size);
}

void journal_put(FILE *file, uint64_t key, const char *entry)
{
    fprintf(file, "%s%s", entry, mark_of(key, entry, strlen(entry)).text);
    fflush(file);
}
