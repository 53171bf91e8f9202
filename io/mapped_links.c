#include "io/mapped_links.h"

#include "io/link_order.h"
#include "lib/base/su3.h"

#include <errno.h>
#include <limits.h>
#include <sys/mman.h>

const char *map_file(FILE *file, int64_t file_size, struct status *status)
{
    const char *bytes = mmap(NULL, file_size, PROT_READ, MAP_PRIVATE, fileno(file), 0);
    if (bytes != MAP_FAILED)
        return bytes;
    status_fail(status, MACHINE_FAILED, "cannot read it: %s", strerror(errno));
    return NULL;
}

void unmap_file(const char *bytes, int64_t file_size)
{
    munmap((void *)bytes, file_size);
}

/* The place of U_mu(x) among the file's links. raw_gauge.h has the two special orders. */
static int64_t link_number(const struct field_header *header, const int x[4], int mu)
{
    const int *extent = header->lattice;
    if (header->format != OPENQCD_FORMAT)
        return 4 * box_index(extent, x) + (header->format == DDALPHAAMG_FORMAT ? 3 - mu : mu);
    const bool is_even = parity_of(x) == EVEN;
    int odd[4] = {XYZT(x)};
    odd[mu] = (odd[mu] + is_even) % extent[mu];
    const int64_t site = box_index((int[]){extent[2], extent[1], extent[0], extent[3]},
                                   (int[]){odd[2], odd[1], odd[0], odd[3]});
    /* An odd site has two links for each direction, from t on: its own, and that of the even site behind it.
     */
    const int64_t odd_sites_before = site / 2;
    const int directions_before = (mu + 1) % 4;
    return 8 * odd_sites_before + 2 * directions_before + is_even;
}

/* U_mu at the site after x along `step`, or at x if that is -1. */
static su3 link_at(const char *bytes, const struct field_header *header, const int x[4], int step, int mu)
{
    const int reals = 6 * header->rows;
    int y[4];
    for (int nu = 0; nu < 4; nu++)
        y[nu] = (x[nu] + (nu == step)) % header->lattice[nu];
    su3 link = su3_diagonal(0);
    decode_reals((double *)&link,
                 bytes + header->part->offset + link_number(header, y, mu) * reals * header->encoding.bytes,
                 reals, header->encoding);
    return header->rows == 3 ? link : su3_with_third_row(link);
}

/* Of the planes whose later direction is from `first` to `last`. */
static double plaquette_of_planes(const char *bytes, const struct field_header *header,
                                  enum coverage coverage, int first, int last)
{
    const int64_t count = coverage == SOME_SITES ? SAMPLED_SITES : box_volume(header->lattice);
    double sum = 0, terms = 0;
    for (int64_t n = 0; n < count; n++) {
        int x[4];
        site_coordinates(header->lattice, coverage == SOME_SITES ? sampled_site(header->lattice, n) : n, x);
        for (int mu = first; mu <= last; mu++) {
            for (int nu = 0; nu < mu; nu++)
                sum += su3_overlap(
                    su3_mul(link_at(bytes, header, x, -1, mu), link_at(bytes, header, x, mu, nu)),
                    su3_mul(link_at(bytes, header, x, -1, nu), link_at(bytes, header, x, nu, mu)));
            terms += mu;
        }
    }
    return sum / 3 / terms;
}

double mapped_plaquette(const char *bytes, const struct field_header *header, enum coverage coverage)
{
    return plaquette_of_planes(bytes, header, coverage, 1, 3);
}

/* A large volume has too many factorisations to try each. But the planes up to the direction mu + 1 hardly
 * depend on the extents after mu, so these are found one by one, with the rest of the volume along mu + 1.
 * Extents of 1 are left out: they raise the plaquette of any links. */
static struct field_header likeliest_factorisation(const char *bytes, const struct field_header *header)
{
    struct field_header best = *header;
    int64_t rest = box_volume(header->lattice);
    for (int mu = 0; mu < 3; mu++) {
        struct field_header trial = best;
        double highest = -INFINITY;
        const int least_rest = 1 << (3 - mu); /* an extent of 2 in each later direction */
        for (int extent = 2; extent <= MAX_EXTENT && rest / extent >= least_rest; extent++) {
            if (rest % extent || rest / extent > INT_MAX)
                continue;
            for (int nu = mu; nu < 4; nu++)
                trial.lattice[nu] = nu == mu ? extent : nu == mu + 1 ? (int)(rest / extent) : 1;
            const double plaquette = plaquette_of_planes(bytes, &trial, SOME_SITES, mu + 1, mu + 1);
            if (plaquette > highest) {
                highest = plaquette;
                best = trial;
            }
        }
        if (isinf(highest))
            return *header;
        rest /= best.lattice[mu];
    }
    return best;
}

/* Takes the extents from those places. False if a place comes twice, or if equal extents change places, which
 * would repeat another order. */
static bool permute(int permuted[4], const int lattice[4], const int from[4])
{
    for (int mu = 0; mu < 4; mu++) {
        permuted[mu] = lattice[from[mu]];
        for (int nu = 0; nu < mu; nu++)
            if (permuted[nu] == permuted[mu] && from[nu] >= from[mu])
                return false;
    }
    return true;
}

int check_order_of_extents(const struct field_header *header, FILE *file, int64_t file_size,
                           struct status *status)
{
    const char *bytes = map_file(file, file_size, status);
    if (!bytes)
        return status->code;
    const double given = mapped_plaquette(bytes, header, SOME_SITES);
    struct field_header trial = *header, best = likeliest_factorisation(bytes, header);
    best.plaquette = mapped_plaquette(bytes, &best, SOME_SITES);
    for (int choice = 0; choice < 4 * 4 * 4 * 4; choice++) {
        int from[4];
        site_coordinates((const int[]){4, 4, 4, 4}, choice, from);
        if (!permute(trial.lattice, header->lattice, from))
            continue;
        trial.plaquette = mapped_plaquette(bytes, &trial, SOME_SITES);
        if (trial.plaquette > best.plaquette)
            best = trial;
    }
    unmap_file(bytes, file_size);
    if (is_clearly_smoother(best.plaquette, given, header->lattice))
        status_fail(status, BAD_INPUT,
                    "it states no extents, and the given %d %d %d %d seem to scramble its links: they give a "
                    "plaquette of about %.2f, while %d %d %d %d (x y z t) would give %.2f",
                    XYZT(header->lattice), given, XYZT(best.lattice), best.plaquette);
    return status->code;
}
