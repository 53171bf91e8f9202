/* How the lattice is shared among the ranks. Rank numbers count through the grid with x fastest. */
#ifndef COMMS_GRID_H
#define COMMS_GRID_H

#include "lib/base/geometry.h"
#include "lib/base/status.h"

struct grid_request {
    int lattice[4];
    int grid[4];     /* all zero: the grid with the least halo between nodes, and then in all */
    int per_node;    /* ranks, which must divide all; 0: all are on one node */
    bool any_extent; /* odd local extents will do, as no even-odd work is planned */
    /* A grid that is chosen leaves a rank so many sites in each split direction, if any grid does. */
    int wanted_extent;
    /* For tests: bit mu sends the halos of an unsplit direction through MPI as well, to the rank itself. */
    unsigned self_halos;
};

/* The box of `rank` among `ranks`, or BAD_INPUT with the reason why there is none. */
int grid_divide(struct geometry *geometry, const struct grid_request *request, int rank, int ranks,
                struct status *status);

/* The sites on the faces of a box of `ranks` ranks whose neighbours are outside it. */
int64_t halo_sites(const struct geometry *geometry, const int ranks[4]);

int grid_neighbour(const struct geometry *geometry, int direction);

#endif
