/* A few bits of a gauge field's links, by which a copy of it can be told in any format and precision. Unlike
 * a checksum they also tell a smeared copy, and unlike the plaquette they change with the gauge. */
#ifndef PHYSICS_GAUGE_FINGERPRINT_H
#define PHYSICS_GAUGE_FINGERPRINT_H

#include "comms/host_gauge.h"

enum { FINGERPRINT_DIGITS = 256 };

/* In hexadecimal. Each bit says whether an entry of a link is larger on one site than on another. Files keep
 * it, so the choice of entries and sites must never change. */
struct fingerprint {
    char text[FINGERPRINT_DIGITS + 1];
};

/* Collective. It is the same on any ranks. */
struct fingerprint take_fingerprint(const struct host_gauge *gauge, struct domain *domain);

struct fingerprint fingerprint_of_unit_links(void);

bool is_fingerprint(const char *text);

/* The share of the bits in which two differ: 0 for copies, up to about 0.3 after smearing, and 0.5 +- 0.02
 * for fields that have nothing to do with each other. */
double fingerprint_distance(const char *first, const char *second);

#endif
