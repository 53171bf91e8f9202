/* Gauge fields, in device memory and double precision. U_mu(x) joins x to x + mu.
 *
 * Each direction has a view of one column, whose records are links. As in other fields, an item holds the
 * same site of each lane's sub-lattice (lib/fields/layout.h). In a split direction each sub-lattice has a
 * margin, corners included, so paths around a site need no message. comms/gauge_halo.h fills the margins, and
 * kernels reach links through lib/fields/gauge_links.h. */
#ifndef LIB_FIELDS_GAUGE_H
#define LIB_FIELDS_GAUGE_H
#include "lib/fields/gauge_format.h"

struct device;
struct pool;

/* The links are undefined. */
struct gauge gauge_create(struct pool *pool, const struct layout *layout);

/* Of any gauge field on that layout, with its margins. */
size_t gauge_bytes(const struct layout *layout);

/* Room for a matrix in each lane of so many items, in one column. */
struct view link_buffer_create(struct pool *pool, const struct gauge *model, int items);

/* These two cover the margins too. */
void gauge_set_unit(struct gauge *gauge);
void gauge_copy(struct gauge *to, const struct gauge *from, const struct columns *directions);

struct device *gauge_device(const struct gauge *gauge);
int gauge_lanes(const struct gauge *gauge);

/* The sites of a sub-lattice, without margins. */
int gauge_sites(const struct gauge *gauge);

/* Runs a kernel on all of these sites, in the compute stream: see gauge_site_of_item. `sums` may be NULL. */
void gauge_launch(const struct gauge *gauge, const struct kernel *kernel, struct launch *arguments,
                  const struct columns *columns, const struct scalars *sums);

/* The same on the items and columns that `arguments` names already. */
void gauge_launch_items(const struct gauge *gauge, const struct kernel *kernel, struct launch *arguments,
                        const struct scalars *sums);

/* Sets is_linked[mu][t] to 1 if this rank has a U_mu that is not zero on the lattice's slice t across mu. The
 * other entries stay as they are. It waits for the device. */
void gauge_mark_linked_slices(double *const is_linked[4], const struct gauge *gauge);

#endif
