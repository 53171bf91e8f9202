#include "io/chroma/three_point_files.h"

#include <string.h>
#include <zlib.h>

/* ---- BAR3PTFN ---- */

enum { FILE_VERSION = 11, LIST_VERSION = 4, MOMENTUM_MARK = 20301 };

int split_direction_of(int n)
{
    for (int mu = 0; mu < 4; mu++)
        if (n == 1 << mu || n == GAMMAS - 1 - (1 << mu))
            return mu;
    return -1;
}

static void put_integers(struct byte_list *file, const int *values, int count)
{
    put_int32(file, count);
    for (int n = 0; n < count; n++)
        put_int32(file, values[n]);
}

static void put_complexes(struct byte_list *file, const dcomplex *values, int count)
{
    put_int32(file, count);
    for (int n = 0; n < count; n++)
        put_complex(file, values[n]);
}

void put_bar3ptfn_head(struct byte_list *file, const struct insertion_plan *plan, const int lattice[4],
                       int count)
{
    put_int32(file, FILE_VERSION);
    put_int32(file, plan->momenta.max_square);
    put_int32(file, plan->frame.direction);
    put_integers(file, lattice, 4);
    put_int32(file, LIST_VERSION);
    put_int32(file, count);
}

void put_bar3ptfn_part(struct byte_list *file, const struct insertion_plan *plan,
                       const struct insertions *insertions, const struct sequential_label *label,
                       dcomplex *spare)
{
    put_bytes(file, label->type, strlen(label->type));
    put_bytes(file, "\n", 1);
    put_int32(file, plan->frame.slice);
    put_int32(file, label->sink_slice);
    put_integers(file, label->sink_momentum, 3);
    put_int32(file, plan->source_gamma);
    put_int32(file, 0); /* a version that Chroma leaves undefined */
    put_int32(file, GAMMAS);
    for (int n = 0; n < GAMMAS; n++) {
        const int mu = split_direction_of(n);
        put_int32(file, n);
        put_int32(file, insertions->momenta.count);
        for (int q = 0; q < insertions->momenta.count; q++) {
            put_int32(file, MOMENTUM_MARK);
            put_integers(file, insertions->momenta.momentum[q], 3);
            put_complexes(file, insertion_of(insertions, NO_LINK, n, q), insertions->slices);
            if (mu >= 0)
                point_split_current(spare, insertions, mu, n, q);
            put_complexes(file, spare, mu >= 0 ? insertions->slices : 0);
        }
    }
}

/* ---- BUILDING_BLOCKS ---- */

enum { TYPE_BYTES = 64, BLOCKS_VERSION = 3, TIME = 3 };

/* Chroma's code mu is the backward path, and mu + 4 the forward one. */
static int path_of_code(int code)
{
    return code < 4 ? 2 * code + 1 : 2 * (code - 4);
}

/* Reversing time negates the matrices that lack gamma_t. */
static void put_path(struct byte_list *file, const struct insertions *insertions,
                     const struct block_options *options, int path, int momentum)
{
    const int slices = insertions->slices;
    const int source = options->counts_from_source ? 0 : insertions->momenta.frame.slice;
    for (int n = 0; n < GAMMAS; n++) {
        const dcomplex *values = insertion_of(insertions, path, n, momentum);
        const double sign = options->reverses_time && !(n >> TIME & 1) ? -1 : 1;
        for (int axis = 0; axis < 3; axis++)
            put_int16(file, insertions->momenta.momentum[momentum][axis]);
        for (int place = 0; place < slices; place++) {
            const int t = options->reverses_time ? source - place : place - source;
            put_complex(file, dscale(sign, values[(t + slices) % slices]));
        }
    }
}

static void put_footer(struct byte_list *file, const struct insertion_plan *plan, const int lattice[4],
                       const struct sequential_label *label, int flavour)
{
    char type[TYPE_BYTES] = {0};
    memcpy(type, label->type, strnlen(label->type, sizeof type));
    put_int16(file, flavour);
    put_int16(file, 0); /* the diagram is connected */
    put_bytes(file, type, sizeof type);
    put_int16(file, plan->source_gamma);
    for (int mu = 0; mu < 4; mu++)
        put_int16(file, lattice[mu]);
    put_int16(file, plan->frame.direction);
    put_int16(file, 0); /* the first slice, and the last */
    put_int16(file, lattice[plan->frame.direction] - 1);
    put_int16(file, has_links(plan));
    put_int16(file, has_links(plan) ? PATHS : 1);
    put_int16(file, 1); /* momenta in this file */
    for (int axis = 0; axis < 3; axis++)
        put_int16(file, label->sink_momentum[axis]);
    put_int32(file, crc32_z(0, (const Bytef *)file->bytes, file->size));
    put_int16(file, 0); /* the kind of file */
    put_int16(file, BLOCKS_VERSION);
}

void put_building_blocks(struct byte_list *file, const struct insertion_plan *plan,
                         const struct insertions *insertions, const struct sequential_label *label,
                         const struct block_options *options, int momentum)
{
    put_int16(file, 0); /* each path begins with its number of links */
    put_path(file, insertions, options, NO_LINK, momentum);
    for (int code = 0; code < DIRECTIONS && has_links(plan); code++) {
        const bool is_turned = options->reverses_time && code % 4 == TIME;
        put_int16(file, 1);
        put_int16(file, is_turned ? code ^ 4 : code);
        put_path(file, insertions, options, path_of_code(code), momentum);
    }
    put_footer(file, plan, insertions->momenta.domain->geometry.global, label, options->flavour);
}
