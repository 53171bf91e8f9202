#include "physics/quarks/sources.h"

#include "lib/base/noise.h"

#include <string.h>

int source_columns(const struct source *source)
{
    return source->profile == NOISE ? (source->noise.by_spin ? 4 : 1) * (source->noise.by_colour ? 3 : 1)
                                    : SPINOR;
}

static bool is_on_source(const struct source *source, const int x[4])
{
    return source->profile == NOISE  ? x[3] >= source->noise.first_slice && x[3] <= source->noise.last_slice
           : source->profile == WALL ? x[source->direction] == source->at[source->direction]
                                     : !memcmp(x, source->at, sizeof source->at);
}

static void put_noise(const struct propagator *out, const struct noise_source *source, int site,
                      int64_t number)
{
    static const dcomplex roots[4] = {{1, 0}, {-1, 0}, {0, 1}, {0, -1}};
    struct noise noise = noise_stream(source->seed, number, UINT32_MAX); /* no sweep of a heatbath has this */
    for (int i = 0; i < SPINOR; i++) {
        const int spin = source->by_spin ? i / 3 : 0, column = source->by_colour ? 3 * spin + i % 3 : spin;
        spinor_at(out->column[column], site)[i] = roots[(int)(source->roots * noise_uniform(&noise))];
    }
}

/* Smearing is blind to spin, so a shell is smeared as one column that holds source colour c in its spin c. */
static void put_units(const struct propagator *out, double *packed, int site)
{
    for (int c = 0; c < (packed ? 3 : SPINOR); c++)
        *(packed ? spinor_at(packed, site) + 3 * c + c : spinor_at(out->column[c], site) + c) =
            dcomplex_of(1, 0);
}

static void unpack_shell(const struct propagator *out, double *packed, const struct domain *domain)
{
#pragma omp parallel for num_threads(domain->device.threads)
    for (int site = 0; site < domain->geometry.volume; site++) {
        const dcomplex *colours = spinor_at(packed, site);
        double size = 0;
        for (int i = 0; i < SPINOR; i++)
            size += fabs(colours[i].re) + fabs(colours[i].im);
        for (int c = 0; c < SPINOR && size != 0; c++)
            memcpy(spinor_at(out->column[c], site) + c / 3 * 3, colours + c % 3 * 3, 3 * sizeof *colours);
    }
}

int make_source(const struct propagator *out, const struct source *source, const struct gauge *gauge,
                struct domain *domain, const struct layout *layout)
{
    const struct geometry *geometry = &domain->geometry;
    struct pool scratch = {.device = &domain->device};
    const bool is_shell = source->profile == SHELL;
    double *packed = pool_take(&scratch, HOST_MEMORY, is_shell * sizeof(dcomplex[SPINOR]) * geometry->volume);
    const int sites = comm_agree(&domain->comm) || domain->device.dry ? 0 : geometry->volume;
#pragma omp parallel for num_threads(domain->device.threads)
    for (int site = 0; site < sites; site++) {
        int x[4];
        global_coordinates(geometry, site, x);
        if (is_on_source(source, x) && source->profile == NOISE)
            put_noise(out, &source->noise, site, box_index(geometry->global, x));
        else if (is_on_source(source, x))
            put_units(out, packed, site);
    }
    if (is_shell && !smear_columns(&packed, &packed, 1, 1, &source->smearing, gauge, domain, layout) && sites)
        unpack_shell(out, packed, domain);
    pool_release(&scratch);
    return domain->status->code;
}
