/* Links that are taken in a wrong order are still in SU(3), and have a good checksum. What shows it is that
 * another order gives a higher plaquette. Links that are truly disordered give much the same in any. */
#ifndef IO_LINK_ORDER_H
#define IO_LINK_ORDER_H

#include "comms/host_gauge.h"

enum { SAMPLED_SITES = 512 };

/* The number of the nth site of a sample that is spread over the lattice; and a site's coordinates. */
int64_t sampled_site(const int lattice[4], int64_t n);
void site_coordinates(const int lattice[4], int64_t site, int x[4]);

/* For two plaquettes of that sample: whether the first is higher than chance could make it. */
bool is_clearly_smoother(double plaquette, double other, const int lattice[4]);

/* Collective, for links from an array that does not name its axes. The margins must be filled. Fails if they
 * seem to have another order than (t, z, y, x, direction x y z t, row, column). */
int check_order_of_axes(const struct host_gauge *gauge, struct domain *domain);

#endif
