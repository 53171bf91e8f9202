/* The binary files of Chroma's BAR3PTFN and BUILDING_BLOCKS. docs/three-point.md has their layouts. */
#ifndef IO_CHROMA_THREE_POINT_FILES_H
#define IO_CHROMA_THREE_POINT_FILES_H

#include "io/chroma/byte_list.h"
#include "physics/contractions/three_point/insertions.h"

/* What the files say of a sequential propagator. */
struct sequential_label {
    const char *type;
    int sink_slice, sink_momentum[3];
};

/* The direction of BAR3PTFN's point-split current with Gamma(n), or -1 if there is none. */
int split_direction_of(int n);

/* A file is its head and then `count` parts. `spare` has room for a number on each slice. */
void put_bar3ptfn_head(struct byte_list *file, const struct insertion_plan *plan, const int lattice[4],
                       int count);
void put_bar3ptfn_part(struct byte_list *file, const struct insertion_plan *plan,
                       const struct insertions *insertions, const struct sequential_label *label,
                       dcomplex *spare);

struct block_options {
    int flavour;
    bool counts_from_source; /* or else time is that of the lattice */
    bool reverses_time;      /* about the source */
};

/* The whole file of one momentum. The plan asks for all or none of the paths with a link. */
void put_building_blocks(struct byte_list *file, const struct insertion_plan *plan,
                         const struct insertions *insertions, const struct sequential_label *label,
                         const struct block_options *options, int momentum);

#endif
