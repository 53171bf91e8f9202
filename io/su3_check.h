/* Finds the links of a gauge field that are not in SU(3). A checksum cannot tell: it is as good on a force,
 * or on links that were damaged before it was taken. */
#ifndef IO_SU3_CHECK_H
#define IO_SU3_CHECK_H

#include "comms/host_gauge.h"

/* Real files of 32 bits are off by up to 1e-6. */
#define SU3_TOLERANCE 1e-5

struct stray_links {
    int64_t count;
    char description[192]; /* their number, their largest distance and the first; empty if there is none */
};

/* Collective. Whether all U_mu on the lattice's last slice across mu are zero. */
bool is_open_across(const struct host_gauge *gauge, int mu, const struct comm *comm);

/* Collective. A link's distance from SU(3) is the largest error in the lengths of its first two rows, in
 * their scalar product, and in an entry of its third row, which must be conj(row 0 x row 1). The links of an
 * open boundary do not count: those are all U_mu on the last slice in a direction mu, and all zero. */
struct stray_links find_stray_links(const struct host_gauge *gauge, double tolerance, struct domain *domain);

#endif
