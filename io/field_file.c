#include "io/field_file.h"

#include <strings.h>

int format_by_suffix(const char *path)
{
    static const struct {
        const char *suffix;
        enum file_format format;
    } known[] = {{.suffix = ".lime", .format = LIME_FORMAT},
                 {.suffix = ".ildg", .format = LIME_FORMAT},
                 {.suffix = ".h5", .format = HDF5_FORMAT},
                 {.suffix = ".hdf5", .format = HDF5_FORMAT},
                 {.suffix = ".nersc", .format = NERSC_FORMAT}};
    const char *suffix = strrchr(path, '.');
    for (int n = 0; suffix && n < COUNT_OF(known); n++)
        if (!strcasecmp(suffix, known[n].suffix))
            return (int)known[n].format;
    return UNKNOWN_FORMAT;
}

double field_file_bytes(const struct field_file *output, const int lattice[4])
{
    int reals = field_site_reals(output);
    if (output->is_propagator && output->format == USQCD_FORMAT)
        reals *= 2; /* for its source */
    const size_t real_bytes = output->precision == DOUBLE ? sizeof(double) : sizeof(float);
    return (double)box_volume(lattice) * reals * (double)real_bytes;
}
