#include "physics/contractions/mesons.h"

#include "physics/quarks/transport.h"

/* Chroma's Gamma(n): see dslash/gamma.h. */
enum { IDENTITY = 0, GAMMA5 = 15 };

/* `args` has the matrices of so many channels. */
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
    correlate(spectrum->mesons, &spectrum->momenta, c, &args, MESONS, c->first, c->second);
}

/* Which of the two propagators is transported one step forward. */
enum moved { QUARK, ANTIQUARK, NEITHER, MOVES };

/* A current gains weight[moved] times the real part of a meson's correlator. */
struct current_term {
    int current, sink, source;
    double weight[MOVES];
};

struct current_terms {
    int count;
    struct current_term term[4];
};

/* For the direction of decay: the point-split axial current and the local one. */
static struct current_terms axial_terms(int decay)
{
    const int sink = GAMMA5 ^ (1 << decay);
    return (struct current_terms){
        .count = 2,
        .term = {
            {.current = VECTOR_CURRENTS,
             .sink = sink,
             .source = GAMMA5,
             .weight = {[QUARK] = -0.5, [ANTIQUARK] = -0.5}},
            {.current = VECTOR_CURRENTS + 1, .sink = sink, .source = GAMMA5, .weight = {[NEITHER] = -1}}}};
}

/* For a direction of the slice: the point-split vector current, the conserved one, and the local one. */
static struct current_terms vector_terms(int mu, int decay)
{
    enum { POINT_SPLIT = 0, CONSERVED = 3, LOCAL = 6 };
    const int axis = mu > decay ? mu - 1 : mu, gamma = 1 << mu;
    return (struct current_terms){.count = 4,
                                  .term = {{.current = POINT_SPLIT + axis,
                                            .sink = gamma,
                                            .source = gamma,
                                            .weight = {[QUARK] = 0.5, [ANTIQUARK] = 0.5}},
                                           {.current = CONSERVED + axis,
                                            .sink = gamma,
                                            .source = gamma,
                                            .weight = {[QUARK] = 0.5, [ANTIQUARK] = 0.5}},
                                           {.current = CONSERVED + axis,
                                            .sink = IDENTITY,
                                            .source = gamma,
                                            .weight = {[QUARK] = -0.5, [ANTIQUARK] = 0.5}},
                                           {.current = LOCAL + axis,
                                            .sink = gamma ^ (1 << decay),
                                            .source = gamma,
                                            .weight = {[NEITHER] = -1}}}};
}

struct current_work {
    const struct contraction *contraction;
    struct transporter *transporter;
    struct momenta at_rest;
    struct field ahead; /* U_mu(x) S(x + mu), for the propagator S that is moved */
};

static void add_terms(struct spectrum *spectrum, struct current_work *work, const struct current_terms *terms,
                      int mu, enum moved moved)
{
    const struct contraction *c = work->contraction;
    const struct columns all = first_columns(SPINOR);
    struct transport_weights forward = {0};
    forward.neighbour[2 * mu] = 1;
    struct meson_args args = {0};
    if (moved != NEITHER && c->plan->has_link_factors) {
        const struct link_factors *factors = &c->plan->link_factors[moved];
        const struct geometry *geometry = &c->domain->geometry;
        forward.angle[mu] = M_PI * factors->phases[mu] / geometry->global[mu];
        args.edge = edge_at(geometry, mu, geometry->global[mu] - 1, factors->boundary[mu]);
    }
    if (moved != NEITHER)
        transport(work->transporter, &work->ahead, moved == QUARK ? c->first : c->second, &forward, &all);

    for (int n = 0; n < terms->count; n++) {
        args.sink[n] = terms->term[n].sink;
        args.source[n] = terms->term[n].source;
    }
    correlate(c->spare, &work->at_rest, c, &args, terms->count, moved == QUARK ? &work->ahead : c->first,
              moved == ANTIQUARK ? &work->ahead : c->second);

    const int slices = spectrum->slices;
    for (int n = 0; n < terms->count; n++)
        for (int t = 0; t < slices; t++)
            spectrum->currents[terms->term[n].current * slices + t] +=
                terms->term[n].weight[moved] * c->spare[n * slices + t].re;
}

void contract_currents(struct spectrum *spectrum, const struct contraction *c, const struct gauge *gauge)
{
    struct domain *domain = c->domain;
    const int decay = c->plan->frame.direction;
    struct pool scratch = {.device = &domain->device};
    struct current_work work = {.contraction = c,
                                .transporter = transporter_of(&scratch, gauge, domain, SPINOR, SPINOR)};
    work.ahead = field_like(&scratch, c->first, SPINOR);
    momenta_create(&work.at_rest, &scratch, 0, NULL, &c->plan->frame, domain);
    if (!comm_agree(&domain->comm) && !domain->device.dry) {
        for (int mu = 0; mu < 4; mu++) {
            const struct current_terms terms = mu == decay ? axial_terms(decay) : vector_terms(mu, decay);
            add_terms(spectrum, &work, &terms, mu, QUARK);
            add_terms(spectrum, &work, &terms, mu, ANTIQUARK);
            add_terms(spectrum, &work, &terms, mu, NEITHER);
        }
    }
    pool_release(&scratch);
}
