#include "physics/gauge/fingerprint.h"

#include "lib/base/noise.h"

#include <string.h>

enum { BITS = 4 * FINGERPRINT_DIGITS };

static const char digits[] = "0123456789abcdef";

/* A difference that rounding to 32 bits could cause is none. */
#define LEAST_DIFFERENCE 1e-6

static int below(int limit, struct noise *noise)
{
    return (int)(limit * noise_uniform(noise));
}

/* The entry on a site that the noise picks, or 0 if another rank has that site. */
static double sample(const struct host_gauge *gauge, int mu, int entry, struct noise *noise)
{
    const struct geometry *geometry = &gauge->geometry;
    int x[4];
    bool is_here = true;
    for (int nu = 0; nu < 4; nu++) {
        x[nu] = below(geometry->global[nu], noise) - geometry->origin[nu];
        is_here &= x[nu] >= 0 && x[nu] < geometry->local[nu];
    }
    if (!is_here)
        return 0;
    const su3 *link = &host_links_of(gauge, (int)box_index(geometry->local, x))[mu];
    return ((const double *)link)[entry];
}

struct fingerprint take_fingerprint(const struct host_gauge *gauge, struct domain *domain)
{
    double differences[BITS];
    for (int bit = 0; bit < BITS; bit++) {
        struct noise noise = noise_stream(0, bit, 0);
        const int mu = below(4, &noise), entry = below(sizeof(su3) / sizeof(double), &noise);
        differences[bit] = sample(gauge, mu, entry, &noise);
        differences[bit] -= sample(gauge, mu, entry, &noise);
    }
    comm_sum(&domain->comm, differences, BITS);
    struct fingerprint fingerprint = {""};
    for (int n = 0; n < FINGERPRINT_DIGITS; n++) {
        int digit = 0;
        for (int bit = 4 * n; bit < 4 * n + 4; bit++)
            digit = 2 * digit + (differences[bit] > LEAST_DIFFERENCE);
        fingerprint.text[n] = digits[digit];
    }
    return fingerprint;
}

/* No entry is larger on one site than on another. */
struct fingerprint fingerprint_of_unit_links(void)
{
    struct fingerprint fingerprint = {""};
    memset(fingerprint.text, digits[0], FINGERPRINT_DIGITS);
    return fingerprint;
}

bool is_fingerprint(const char *text)
{
    return strspn(text, digits) == FINGERPRINT_DIGITS && !text[FINGERPRINT_DIGITS];
}

static unsigned value_of(char digit)
{
    return (unsigned)(strchr(digits, digit) - digits);
}

double fingerprint_distance(const char *first, const char *second)
{
    int differing = 0;
    for (int n = 0; n < FINGERPRINT_DIGITS; n++)
        differing += __builtin_popcount(value_of(first[n]) ^ value_of(second[n]));
    return (double)differing / BITS;
}
