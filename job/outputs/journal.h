/* The report's entries of finished tasks, so that a resumed job has a whole report without doing them again.
 * Each is followed by a line "<!-- done KEY BYTES CRC -->" that vouches for the bytes before it, both in the
 * report and in a journal, which may be torn anywhere. Only rank 0 has one. */
#ifndef JOB_OUTPUTS_JOURNAL_H
#define JOB_OUTPUTS_JOURNAL_H

#include "lib/base/status.h"

#include <libxml/hash.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

struct span {
    const char *start;
    size_t size;
};

struct journal {
    xmlHashTable *marks;   /* of earlier runs, by key */
    xmlHashTable *settled; /* the keys that this run has written, or replaced */
    struct span files[2];  /* that they are in, mapped */
    int file_count;
};

/* Takes the entries of a file, if it exists. */
void journal_read(struct journal *journal, const char *path, struct status *status);

/* The same for text, which must outlive the journal. */
void journal_scan(struct journal *journal, struct span text);

/* With its mark. The start is NULL if there is none. */
struct span journal_find(const struct journal *journal, uint64_t key);

/* Notes that an entry needs no keeping. */
void journal_settle(struct journal *journal, uint64_t key);

/* Writes the entries that are not settled, with their marks and in their order, unless `file` is NULL.
 * Returns their number. */
int journal_put_unsettled(FILE *file, const struct journal *journal);

void journal_release(struct journal *journal);

/* Writes an entry, which ends in a newline, and its mark. */
void journal_put(FILE *file, uint64_t key, const char *entry);

#endif
