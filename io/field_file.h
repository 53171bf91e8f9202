/* Names a file that holds a field on the lattice, and says how it is to be read or written. */
#ifndef IO_FIELD_FILE_H
#define IO_FIELD_FILE_H

#include "io/field_header.h"

#define RAW_FORMAT_NAMES "openqcd", "ddalphaamg"

/* That whose name stands at this place among those. */
static inline enum file_format raw_format(int place)
{
    return place == 0 ? OPENQCD_FORMAT : DDALPHAAMG_FORMAT;
}

struct field_file {
    const char *path;
    bool is_propagator;      /* or else links */
    enum quark_kind quarks;  /* of a propagator */
    bool is_fermion;         /* a propagator of which only the first column is stored; in LIME_FORMAT alone */
    bool admits_any_links;   /* for reading: they need not be in SU(3) */
    enum file_format format; /* for reading, only OPENQCD_FORMAT and DDALPHAAMG_FORMAT have an effect */
    const char *dataset;     /* its place within an HDF5 file; see hdf5_field.h for NULL */
    /* For writing: */
    bool extends;             /* the HDF5 file exists, and keeps what else it holds */
    bool has_sequel;          /* the job will add more to that HDF5 file: see io/hdf5/h5_output.h */
    bool has_checked_tails;   /* for the stamp: the solves behind the field have judged each time slice */
    bool is_in_su3;           /* for the stamp; gauge_file_write finds it out */
    enum precision precision; /* DOUBLE or SINGLE */
    uint64_t inputs;          /* a digest of all that the field was made from, or 0 */
};

/* Of the whole field on one site. */
static inline int field_site_reals(const struct field_file *file)
{
    if (!file->is_propagator)
        return GAUGE_SITE_REALS;
    return file->is_fermion ? 2 * SPINOR : propagator_site_reals(file->quarks);
}

/* Of the numbers in an output. */
double field_file_bytes(const struct field_file *output, const int lattice[4]);

enum { UNKNOWN_FORMAT = -1 };

/* The format that a name's suffix stands for, or UNKNOWN_FORMAT. */
int format_by_suffix(const char *path);

#endif
