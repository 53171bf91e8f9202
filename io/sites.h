/* Moves a lattice field between memory and a file that holds its sites in order, x fastest. Each rank moves
 * its own box, in a few large slabs and collectively, and checksums the bytes as they are on disk. */
#ifndef IO_SITES_H
#define IO_SITES_H

#include "comms/domain.h"
#include "io/encoding.h"

enum checksum_kind {
    NO_CHECKSUM,
    SCIDAC_CHECKSUM, /* each site's CRC-32, rotated left by its number mod 29 and mod 31, and combined
                      * by XOR */
    WORD_SUM,        /* NERSC's: the sum of all 32-bit words; the second word is 0 */
    ROTATED_WORDS,   /* MILC's: as SciDAC's, with each 32-bit word in place of each site's CRC */
};

struct checksum {
    uint32_t word[2];
};

static inline bool same_checksum(struct checksum a, struct checksum b)
{
    return a.word[0] == b.word[0] && a.word[1] == b.word[1];
}

struct site_format {
    struct encoding encoding;
    int reals;
    enum checksum_kind checksum;
    /* Fills the bytes of a local site before a write, or takes them after a read; may be NULL. Runs in
     * threads. */
    void (*convert)(const struct site_format *format, int site, char *bytes);
    /* NULL, or for a field that the host sees only a piece of at a time: called before `convert` and after
     * it, for at most `piece_sites` consecutive sites. */
    void (*begin_piece)(const struct site_format *format, int first_site, int sites);
    void (*end_piece)(const struct site_format *format);
    int piece_sites;
    int column; /* for `convert`, where the file has each as a field of its own */
    const void *field;
    const struct geometry *geometry; /* NULL, or the lattice and the box if the file's axes are not x y z t */
};

static inline size_t site_bytes(const struct site_format *format)
{
    return (size_t)format->reals * format->encoding.bytes;
}

/* A box of consecutive local sites. */
struct slab {
    int first_site, sites;
    int origin[4], extent[4]; /* on the lattice */
    char *bytes;
};

enum access { READING, WRITING };

/* Collective: reads or writes one slab, and records any failure. */
typedef void slab_mover(void *file, const struct slab *slab, enum access access, struct status *status);

/* Collective. */
int move_sites(struct domain *domain, const struct site_format *format, enum access access, slab_mover *move,
               void *file, struct checksum *checksum);

/* Collective: the same for an existing plain file whose sites begin at `offset`. Written data are on disk
 * when it returns. */
int move_sites_at(struct domain *domain, const struct site_format *format, enum access access,
                  const char *path, int64_t offset, struct checksum *checksum);

/* Fails unless what was read back is what was written. MPI-IO can report success on a full disk. */
int confirm_written(struct checksum written, struct checksum read_back, struct status *status);

#endif
