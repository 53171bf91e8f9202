#include "physics/contractions/baryons.h"

#include "physics/contractions/spin_matrix.h"

/* a Gamma(m) + b Gamma(n), with Chroma's numbers (dslash/gamma.h). Directions count from 1 in this
 * file, as they do in Chroma's names. */
struct gamma_sum {
    double complex a;
    int m;
    double complex b;
    int n;
};

/* A spin matrix is the product of such factors. The list ends at a = 0. */
struct spin_formula {
    struct gamma_sum factor[3];
};

/* Each is the members of a factor. */
#define GAMMA(number) .a = 1, .m = (number)
#define MINUS_GAMMA(number) .a = -1, .m = (number)
#define PARITY(sign) .a = 0.5, .m = 0, .b = 0.5 * (sign), .n = 8 /* (1 +- gamma4) / 2 */
#define LOWERING .a = 0.5, .m = 2, .b = 0.5 * I, .n = 1          /* (gamma2 + i gamma1) / 2 */
#define SPIN_UP .a = 1, .m = 0, .b = -I, .n = 3                  /* 1 - i gamma1 gamma2 */

/* The charge conjugation C is Gamma(10), and C gamma5 is Gamma(5). */
enum diquark { C_G5, C_G5_G4, C_G5_UPPER, C_G5_LOWER, C_MINUS, C_G4_MINUS, C_MINUS_UPPER, DIQUARKS };
static const struct spin_formula diquarks[DIQUARKS] = {
    [C_G5] = {.factor = {{GAMMA(5)}}},
    [C_G5_G4] = {.factor = {{MINUS_GAMMA(13)}}},
    [C_G5_UPPER] = {.factor = {{GAMMA(5)}, {PARITY(1)}}},
    [C_G5_LOWER] = {.factor = {{GAMMA(5)}, {PARITY(-1)}}},
    [C_MINUS] = {.factor = {{GAMMA(10)}, {LOWERING}}},
    [C_G4_MINUS] = {.factor = {{GAMMA(10)}, {GAMMA(8)}, {LOWERING}}},
    [C_MINUS_UPPER] = {.factor = {{GAMMA(10)}, {LOWERING}, {PARITY(1)}}},
};

enum projector { UNPOLARISED, POLARISED, POLARISED_NEGATIVE };
static const struct spin_formula projectors[] = {
    [UNPOLARISED] = {.factor = {{PARITY(1)}}},
    [POLARISED] = {.factor = {{PARITY(1)}, {SPIN_UP}}},
    [POLARISED_NEGATIVE] = {.factor = {{PARITY(-1)}, {SPIN_UP}}},
};

/* Which propagators are a, b and c of struct baryon_args: F or 0 is the first, and S or 1 the second. */
enum order { SFF, SFS, FFS, FSF, ORDERS };
static const int orders[ORDERS][3] = {
    [SFF] = {1, 0, 0}, [SFS] = {1, 0, 1}, [FFS] = {0, 0, 1}, [FSF] = {0, 1, 0}};

/* The weights of the two terms of struct baryon_trace, for each order. */
enum flavour { SIGMA, XI, LAMBDA, NAIVE_LAMBDA, SIGMA_STAR };
static const struct {
    double direct, exchange;
} weights[][ORDERS] = {
    [SIGMA][SFF] = {.direct = 1, .exchange = 1},        [XI][SFS] = {.direct = 1, .exchange = 1},
    [LAMBDA][FFS] = {.direct = 1, .exchange = 1},       [LAMBDA][FSF] = {.direct = 0, .exchange = 1},
    [NAIVE_LAMBDA][FFS] = {.direct = 1, .exchange = 0}, [SIGMA_STAR][SFF] = {.direct = 2, .exchange = 2},
    [SIGMA_STAR][FFS] = {.direct = 1, .exchange = 2},   [SIGMA_STAR][FSF] = {.direct = 0, .exchange = 2},
};

/* By Chroma's baryon_num. */
static const struct baryon {
    enum flavour flavour;
    enum diquark diquark;
    enum projector projector;
    double factor;
} table[BARYONS] = {
    [0] = {.flavour = SIGMA, .diquark = C_G5, .projector = POLARISED, .factor = 1},
    [1] = {.flavour = LAMBDA, .diquark = C_G5, .projector = POLARISED, .factor = 1},
    [2] = {.flavour = SIGMA_STAR, .diquark = C_MINUS, .projector = POLARISED, .factor = 1},
    [3] = {.flavour = SIGMA, .diquark = C_G5_G4, .projector = POLARISED, .factor = 1},
    [4] = {.flavour = LAMBDA, .diquark = C_G5_G4, .projector = POLARISED, .factor = 1},
    [5] = {.flavour = SIGMA_STAR, .diquark = C_G4_MINUS, .projector = POLARISED, .factor = 1},
    [6] = {.flavour = SIGMA, .diquark = C_G5_UPPER, .projector = POLARISED, .factor = 1},
    [7] = {.flavour = LAMBDA, .diquark = C_G5_UPPER, .projector = POLARISED, .factor = 1},
    [8] = {.flavour = SIGMA_STAR, .diquark = C_MINUS_UPPER, .projector = POLARISED, .factor = 4},
    [9] = {.flavour = SIGMA, .diquark = C_G5, .projector = UNPOLARISED, .factor = 1},
    [10] = {.flavour = SIGMA, .diquark = C_G5_G4, .projector = UNPOLARISED, .factor = 1},
    [11] = {.flavour = SIGMA, .diquark = C_G5_UPPER, .projector = UNPOLARISED, .factor = 1},
    [12] = {.flavour = NAIVE_LAMBDA, .diquark = C_G5, .projector = UNPOLARISED, .factor = 1},
    [13] = {.flavour = XI, .diquark = C_G5, .projector = UNPOLARISED, .factor = 1},
    [14] = {.flavour = NAIVE_LAMBDA, .diquark = C_G5, .projector = UNPOLARISED, .factor = 1},
    [15] = {.flavour = XI, .diquark = C_G5, .projector = POLARISED, .factor = 1},
    [16] = {.flavour = SIGMA, .diquark = C_G5_LOWER, .projector = POLARISED_NEGATIVE, .factor = 1},
};

static spin_matrix matrix_of(struct gamma_sum g)
{
    return spin_sum(spin_gamma(g.a, g.m), spin_gamma(g.b, g.n));
}

/* left formula right */
static spin_matrix between(spin_matrix left, const struct spin_formula *formula, spin_matrix right)
{
    for (int n = 0; n < COUNT_OF(formula->factor) && formula->factor[n].a != 0; n++)
        left = spin_product(left, matrix_of(formula->factor[n]));
    return spin_product(left, right);
}

/* The traces that share a diquark and an order. Where both propagators are one, the first order
 * serves all. */
static void list_traces(struct baryon_args *args, const struct spectrum *spectrum, enum diquark diquark,
                        int order, bool degenerate, bool reversed)
{
    /* Reversing time turns each propagator S into -G S G, with G = Gamma(7), and the spin matrices take up
     * that change. */
    const spin_matrix g = matrix_of((struct gamma_sum){GAMMA(reversed ? 7 : 0)});
    args->sink = between(spin_transposed(g), &diquarks[diquark], g);
    args->source = between(g, &diquarks[diquark], spin_transposed(g));
    args->traces = 0;
    for (int channel = 0; channel < spectrum->baryon_count; channel++) {
        const struct baryon *baryon = &table[spectrum->baryon_number[channel]];
        if (baryon->diquark != diquark)
            continue;
        const double factor = reversed ? -baryon->factor : baryon->factor;
        struct baryon_trace trace = {.projector = between(g, &projectors[baryon->projector], g),
                                     .channel = channel};
        for (int other = 0; other < ORDERS; other++) {
            const int served_by = degenerate ? SFF : other;
            if (served_by != order)
                continue;
            trace.direct += factor * weights[baryon->flavour][other].direct;
            trace.exchange += factor * weights[baryon->flavour][other].exchange;
        }
        if (trace.direct != 0 || trace.exchange != 0)
            args->trace[args->traces++] = trace;
    }
}

static void add_densities(struct baryon_args *args, const struct contraction *c, int channels,
                          const int order[3])
{
    const struct field *const quarks[2] = {c->first, c->second};
    const struct columns one = first_columns(1);
    for (int parity = 0; parity < 2; parity++) {
        args->out = densities_of(c, channels, parity);
        args->a = view_of(quarks[order[0]], parity);
        args->b = view_of(quarks[order[1]], parity);
        args->c = view_of(quarks[order[2]], parity);
        field_launch(c->first, &contraction_kernels_of(c->domain)->baryons, &args->launch, &one, NULL);
    }
    args->begins = false;
}

static void correlate(dcomplex *out, struct spectrum *spectrum, const struct contraction *c, bool reversed)
{
    struct baryon_args args = {.begins = true};
    for (int diquark = 0; diquark < DIQUARKS; diquark++) {
        for (int order = 0; order < ORDERS; order++) {
            list_traces(&args, spectrum, diquark, order, c->first == c->second, reversed);
            if (args.traces)
                add_densities(&args, c, spectrum->baryon_count, orders[order]);
        }
    }
    momenta_project(&spectrum->momenta, out, c->densities, spectrum->baryon_count);
}

/* Three quarks that cross an antiperiodic boundary change sign, whichever way they go. */
void contract_baryons(struct spectrum *spectrum, const struct contraction *c)
{
    const struct spectrum_plan *plan = c->plan;
    const bool averages = plan->time_reversal && plan->boundary != 0;
    const int slices = spectrum->slices, start = plan->frame.slice, crossing = plan->boundary < 0 ? -1 : 1;
    correlate(spectrum->baryons, spectrum, c, false);
    if (averages)
        correlate(c->spare, spectrum, c, true);

    for (int row = 0; row < spectrum->baryon_count * spectrum->momenta.count; row++) {
        dcomplex *forward = spectrum->baryons + row * slices;
        const dcomplex *backward = c->spare + row * slices;
        for (int t = 0; t < slices; t++) {
            forward[t] = dscale(start + t >= slices ? crossing : 1, forward[t]);
            if (!averages)
                continue;
            const dcomplex mirrored = dscale(t > start ? crossing : 1, backward[(slices - t) % slices]);
            /* C(t) = (C(t) + C_reversed(-t)) / 2 */
            forward[t] = dscale(0.5, dadd(forward[t], mirrored));
        }
    }
}
