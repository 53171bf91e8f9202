/* Numbers in text, read the same way in every locale. */
#ifndef LIB_BASE_TEXT_H
#define LIB_BASE_TEXT_H

#include <stdbool.h>
#include <stdio.h>

/* Exactly `count` finite numbers between blanks. Fortran's 1.0D-10 is taken. */
bool parse_reals(const char *text, double *values, int count);

/* Exactly `count` decimal integers between blanks or commas. */
bool parse_integers(const char *text, long long *values, int count);

/* The same, for those that fit an int. */
bool parse_ints(const char *text, int *values, int count);

/* Cuts blanks off both ends, in place. */
char *trimmed(char *text);

/* Returns whether all that was written to it has gone out. */
bool close_stream(FILE *stream);

#endif
