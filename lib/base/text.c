#include "lib/base/text.h"

#include <errno.h>
#include <limits.h>
#include <locale.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#define BLANKS " \t\r\n"

enum { MAX_INTEGERS = 8 };

/* Whether the first `length` characters are one finite number. */
static bool parse_real(const char *text, size_t length, locale_t locale, double *value)
{
    char word[128] = "", *end;
    for (size_t k = 0; k < length && k + 1 < sizeof word; k++)
        word[k] = (char)(strchr("dD", text[k]) ? 'e' : text[k]);
    *value = strtod_l(word, &end, locale);
    const bool fits = length > 0 && length < sizeof word;
    return fits && end == word + length && isfinite(*value);
}

bool parse_reals(const char *text, double *values, int count)
{
    locale_t plain = newlocale(LC_ALL_MASK, "C", NULL);
    bool valid = plain != NULL;
    for (int i = 0; valid && i < count; i++) {
        text += strspn(text, BLANKS);
        const size_t length = strspn(text, "+-.0123456789eEdD");
        valid = parse_real(text, length, plain, &values[i]);
        text += length;
    }
    if (plain)
        freelocale(plain);
    text += strspn(text, BLANKS);
    return valid && !*text;
}

bool parse_integers(const char *text, long long *values, int count)
{
    for (int i = 0; i < count; i++) {
        char *end;
        errno = 0;
        values[i] = strtoll(text, &end, 10);
        if (end == text || errno || !strchr(BLANKS ",", *end))
            return false;
        text = end + strspn(end, BLANKS);
        if (*text == ',' && i + 1 < count)
            text++;
    }
    return !*text;
}

bool parse_ints(const char *text, int *values, int count)
{
    long long wide[MAX_INTEGERS];
    if (count > MAX_INTEGERS || !parse_integers(text, wide, count))
        return false;
    for (int i = 0; i < count; i++) {
        if (wide[i] < INT_MIN || wide[i] > INT_MAX)
            return false;
        values[i] = (int)wide[i];
    }
    return true;
}

char *trimmed(char *text)
{
    text += strspn(text, BLANKS);
    for (size_t length = strlen(text); length && strchr(BLANKS, text[length - 1]); length--)
        text[length - 1] = '\0';
    return text;
}

bool close_stream(FILE *stream)
{
    const bool was_good = !ferror(stream);
    return !fclose(stream) && was_good;
}
