#include "physics/contractions/staggered_mesons.h"

/* A bit for each direction along which sign_n alternates. */
static int alternating_directions(int n)
{
    enum { EPS = 15 };
    int directions = EPS;
    for (int mu = 0; mu < 4; mu++)
        if (n >> mu & 1)
            directions ^= EPS ^ 1 << mu;
    return directions;
}

void contract_staggered_mesons(struct spectrum *spectrum, const struct contraction *c)
{
    const struct columns channels = first_columns(meson_count(spectrum));
    struct staggered_meson_args args = {.geometry = c->domain->geometry,
                                        .origin = {XYZT(c->plan->frame.origin)}};
    FOR_EACH_COLUMN(channel, &channels)
        args.alternates[channel] = alternating_directions(spectrum->first_meson + channel);
    for (int parity = 0; parity < 2; parity++) {
        args.out = densities_of(c, channels.count, parity);
        args.quark = view_of(c->first, parity);
        args.antiquark = view_of(c->second, parity);
        field_launch(c->first, &contraction_kernels_of(c->domain)->staggered_mesons, &args.launch, &channels,
                     NULL);
    }
    momenta_project(&spectrum->momenta, spectrum->mesons, c->densities, channels.count);
}
