/* Arguments of the kernels behind lib/fields/bases/shared_basis.h.
 *
 * They treat all numbers of a vector alike, so they see it as a row of triples of complex numbers, whatever
 * its record. An item of a launch is a piece of that row: a run of triples on a CPU, and on a GPU those that
 * are `pieces` apart. A slot of a launch is a tile of the batch's listed columns. */
#ifndef LIB_FIELDS_BASES_SHARED_BASIS_KERNELS_H
#define LIB_FIELDS_BASES_SHARED_BASIS_KERNELS_H

#include "lib/base/su3.h"
#include "lib/device/launch.h"

enum { TRIPLE = 3, COLUMNS_IN_A_TILE = 4, VECTORS_IN_A_GPU_TILE = 8 };

/* Some vectors of a basis, on one parity. */
struct vector_run {
    char *head, *tail;
    int head_length;
    size_t stride; /* in bytes */
    int triples;   /* of each */
    int first, count;
};

/* A batch that holds the triples from `first` to `end` of each column. */
struct triple_batch {
    void *data;
    int first, end;
    int columns;      /* that it was made with */
    int record_shift; /* a record has 2 to this power triples */
    struct columns listed;
};

struct shared_basis_args {
    struct launch launch;
    struct vector_run vectors;
    struct triple_batch batch;
    int pieces;
    dcomplex *partials;      /* [vector][slot of the batch][piece], of the products */
    const dcomplex *weights; /* [slot of the batch][vector], of a combination */
    bool fills_basis;        /* a copy goes that way, and not to the batch */
    uint64_t seed;           /* of noise */
};

/* add_pieces has a slot for each column, and a set for each vector. */
struct shared_basis_kernels {
    struct kernel multiply, add_pieces, combine, copy, noise;
};

#endif
