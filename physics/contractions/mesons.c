/* Mesons, and the vector and axial currents. */
#include "physics/contractions/contraction.h"
#include "physics/quarks/quark_smearing.h"

enum { GAMMA5 = 15 };

static void correlate(dcomplex *out, struct momenta *momenta, const struct contraction *c,
                      struct meson_args *args, int channels, const struct field *quark,
                      const struct field *antiquark)
{
    const struct columns columns = first_columns(channels);
    for (int parity = 0; parity < 2; parity++) {
        args->out = densities_of(c, channels, parity);
        args->quark = view_of(quark, parity);
        args->antiquark = view_of(antiquark, parity);
        field_launch(quark, &contraction_kernels_of(c->domain)->mesons, &args->launch, &columns, NULL);
    }
    momenta_project(momenta, out, c->densities, channels);
}

void contract_mesons(struct spectrum *spectrum, const struct contraction *c)
{
    struct meson_args args = {0};
    for (int n = 0; n < MESONS; n++)
        args.sink[n] = args.source[n] = n;
    correlate(spectrum->mesons, &spectrum->momenta, c, &args, MESONS, &c->quarks[0], &c->quarks[1]);
}

/* Which of the two propagators is transported one step forward. */
enum moved { QUARK, ANTIQUARK, NEITHER };

/* A current gains weight[moved] times the real part of a meson's correlator. */
struct current_term {
    int current, sink, source;
    double weight[3];
};

enum { MAX_TERMS = 4 };

/* For a direction of the slice: the point-split current, the conserved one, and the local one. For the
 * direction of decay: the point-split axial current and the local one. */
static int terms_along(struct current_term terms[MAX_TERMS], int mu, int decay)
{
    const int axis = mu - (mu > decay), gamma = 1 << mu;
    if (mu == decay) {
        terms[0] = (struct current_term){VECTOR_CURRENTS, GAMMA5 ^ gamma, GAMMA5, {-0.5, -0.5, 0}};
        terms[1] = (struct current_term){VECTOR_CURRENTS + 1, GAMMA5 ^ gamma, GAMMA5, {0, 0, -1}};
        return 2;
    }
    terms[0] = (struct current_term){axis, gamma, gamma, {0.5, 0.5, 0}};
    terms[1] = (struct current_term){3 + axis, gamma, gamma, {0.5, 0.5, 0}};
    terms[2] = (struct current_term){3 + axis, 0, gamma, {-0.5, 0.5, 0}};
    terms[3] = (struct current_term){6 + axis, gamma ^ 1 << decay, gamma, {0, 0, -1}};
    return 4;
}

void contract_currents(struct spectrum *spectrum, struct contraction *c, const struct gauge *gauge)
{
    struct domain *domain = c->domain;
    struct transporter transporter;
    struct momenta at_rest;

    transporter_create(&transporter, gauge, (double[]){1, 1, 1, 1}, SPINOR, domain,
                       c->quarks[0].space.layout);
    momenta_create(&at_rest, &c->pool, 0, NULL, &c->plan->frame, domain);
    struct field ahead = field_like(&c->pool, &c->quarks[0], SPINOR);
    const int slices = spectrum->slices, directions = comm_agree(&domain->comm) || domain->device.dry ? 0 : 4;
    for (int mu = 0; mu < directions; mu++) {
        struct current_term terms[MAX_TERMS];
        struct meson_args args = {0};
        const int count = terms_along(terms, mu, c->plan->frame.direction);
        for (int n = 0; n < count; n++) {
            args.sink[n] = terms[n].sink;
            args.source[n] = terms[n].source;
        }
        for (enum moved moved = QUARK; moved <= NEITHER; moved++) {
            if (moved != NEITHER)
                transport_forward(&transporter, &ahead, &c->quarks[moved], mu);
            correlate(c->spare, &at_rest, c, &args, count, moved == QUARK ? &ahead : &c->quarks[0],
                      moved == ANTIQUARK ? &ahead : &c->quarks[1]);
            for (int n = 0; n < count * slices; n++)
                spectrum->currents[terms[n / slices].current * slices + n % slices] +=
                    terms[n / slices].weight[moved] * c->spare[n].re;
        }
    }
    transporter_destroy(&transporter);
}
