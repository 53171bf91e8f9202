/* The insertions of one sequential propagator in HDF5; docs/three-point.md has the layout. */
#ifndef IO_HDF5_THREE_POINT_FILE_H
#define IO_HDF5_THREE_POINT_FILE_H

#include "io/hdf5/table_group.h"
#include "physics/contractions/three_point/insertions.h"

struct three_point_layout {
    bool has_one_link, has_conserved_current;
    double hopping[4]; /* the action's factor in each direction, which its conserved current has too */

    /* Attributes. A meson has no quark and no spin. */
    const char *hadron, *quark, *spin;
    int separation, two_point_channel;
    int sink_momentum[3];
};

/* Collective. The insertions have all local currents, and what a conserved one needs. The records are those
 * of the forward and the sequential propagator. */
int three_point_file_write(const struct insertions *insertions, const struct three_point_layout *layout,
                           const char *const records[2], const struct field_file *output, struct comm *comm);

/* As table_group_check. */
int three_point_file_check(const struct field_file *file, struct table_stamp *stamp, struct status *status);

#endif
