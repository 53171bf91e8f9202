#include "io/field_file.h"

#include <strings.h>

int format_by_suffix(const char *path)
{
    static const char *const suffixes[] = {".lime", ".ildg", ".h5", ".hdf5", ".nersc"};
    const char *suffix = strrchr(path, '.');
    for (int n = 0; suffix && n < COUNT_OF(suffixes); n++)
        if (!strcasecmp(suffix, suffixes[n]))
            return (int[]){LIME_FORMAT, LIME_FORMAT, HDF5_FORMAT, HDF5_FORMAT, NERSC_FORMAT}[n];
    return UNKNOWN_FORMAT;
}

double field_file_bytes(const struct field_file *output, const int lattice[4])
{
    const int reals = !output->is_propagator ? 72 : output->format == USQCD_FORMAT ? 576 : 288;
    return (double)box_volume(lattice) * reals * (output->precision == DOUBLE ? 8 : 4);
}
