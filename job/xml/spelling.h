/* Tells what a misspelt name stands for. */
#ifndef JOB_XML_SPELLING_H
#define JOB_XML_SPELLING_H

#include <stdbool.h>

/* The letters to change, add, drop or swap to make one of the other, blind to letter case. */
int edit_distance(const char *word, const char *name);

/* Among `names`, which end in NULL; NULL if there are none. */
const char *nearest_name(const char *word, const char *const *names);

/* Whether `word` is so near to `name` that it can hardly be a name of its own. */
bool is_slip_for(const char *word, const char *name);

#endif
