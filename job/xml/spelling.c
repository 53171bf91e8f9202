#include "job/xml/spelling.h"

#include <ctype.h>
#include <string.h>

enum { MAX_NAME = 64 };

static bool differ(char a, char b)
{
    return tolower((unsigned char)a) != tolower((unsigned char)b);
}

static int lesser(int a, int b)
{
    return a < b ? a : b;
}

/* d[i][j] is the distance between the first i letters of the word and the first j of the name. */
int edit_distance(const char *word, const char *name)
{
    int d[MAX_NAME + 1][MAX_NAME + 1];
    const int rows = (int)strnlen(word, MAX_NAME), columns = (int)strnlen(name, MAX_NAME);
    for (int i = 0; i <= rows; i++)
        d[i][0] = i;
    for (int j = 0; j <= columns; j++)
        d[0][j] = j;
    for (int i = 1; i <= rows; i++) {
        for (int j = 1; j <= columns; j++) {
            const int by_change = d[i - 1][j - 1] + differ(word[i - 1], name[j - 1]);
            const int by_drop = d[i - 1][j] + 1, by_addition = d[i][j - 1] + 1;
            d[i][j] = lesser(by_change, lesser(by_drop, by_addition));
            const bool are_swapped =
                i > 1 && j > 1 && !differ(word[i - 1], name[j - 2]) && !differ(word[i - 2], name[j - 1]);
            if (are_swapped)
                d[i][j] = lesser(d[i][j], d[i - 2][j - 2] + 1);
        }
    }
    return d[rows][columns];
}

const char *nearest_name(const char *word, const char *const *names)
{
    const char *nearest = *names;
    for (; *names; names++)
        if (edit_distance(word, *names) < edit_distance(word, nearest))
            nearest = *names;
    return nearest;
}

bool is_slip_for(const char *word, const char *name)
{
    return edit_distance(word, name) <= lesser(2, (int)strlen(name) / 4);
}
