#include "physics/contractions/baryons.h"

#include "dslash/gamma.h"

#include <complex.h>

/* A spin matrix is a product of sums of two of Chroma's Gamma(n). */
struct spin_formula {
    struct {
        double complex a;
        int m;
        double complex b;
        int n;
    } factor[3]; /* a Gamma(m) + b Gamma(n); the list ends at a = 0 */
};

#define GAMMA(n)   \
    {              \
        1, n, 0, 0 \
    }
#define PARITY(sign)            \
    {                           \
        0.5, 0, 0.5 * (sign), 8 \
    }
#define LOWERING           \
    {                      \
        0.5, 2, 0.5 * I, 1 \
    }

enum diquark { C_G5, C_G5_G4, C_G5_UPPER, C_G5_LOWER, C_MINUS, C_G4_MINUS, C_MINUS_UPPER, DIQUARKS };
static const struct spin_formula diquarks[DIQUARKS] = {
    [C_G5] = {{GAMMA(5)}},
    [C_G5_G4] = {{{-1, 13, 0, 0}}},
    [C_G5_UPPER] = {{GAMMA(5), PARITY(1)}},
    [C_G5_LOWER] = {{GAMMA(5), PARITY(-1)}},
    [C_MINUS] = {{GAMMA(10), LOWERING}},
    [C_G4_MINUS] = {{GAMMA(10), GAMMA(8), LOWERING}},
    [C_MINUS_UPPER] = {{GAMMA(10), LOWERING, PARITY(1)}},
};

enum projector { UNPOLARISED, POLARISED, POLARISED_NEGATIVE };
static const struct spin_formula projectors[] = {
    [UNPOLARISED] = {{PARITY(1)}},
    [POLARISED] = {{PARITY(1), {1, 0, -I, 3}}},
    [POLARISED_NEGATIVE] = {{PARITY(-1), {1, 0, -I, 3}}},
};

/* The propagators a, b and c of struct baryon_args: 0 is the first, and 1 the second. */
enum { ORDERS = 4 };
static const int orders[ORDERS][3] = {{1, 0, 0}, {1, 0, 1}, {0, 0, 1}, {0, 1, 0}};

/* The weights of the direct and the exchange term, for each order. */
enum flavour { SIGMA, XI, LAMBDA, NAIVE_LAMBDA, SIGMA_STAR };
static const double weights[][ORDERS][2] = {
    [SIGMA] = {{1, 1}},
    [XI] = {[1] = {1, 1}},
    [LAMBDA] = {[2] = {1, 1}, {0, 1}},
    [NAIVE_LAMBDA] = {[2] = {1, 0}},
    [SIGMA_STAR] = {{2, 2}, [2] = {1, 2}, {0, 2}},
};

static const struct baryon {
    enum flavour flavour;
    enum diquark diquark;
    enum projector projector;
    double factor;
} table[BARYONS] = {
    {SIGMA, C_G5, POLARISED, 1},
    {LAMBDA, C_G5, POLARISED, 1},
    {SIGMA_STAR, C_MINUS, POLARISED, 1},
    {SIGMA, C_G5_G4, POLARISED, 1},
    {LAMBDA, C_G5_G4, POLARISED, 1},
    {SIGMA_STAR, C_G4_MINUS, POLARISED, 1},
    {SIGMA, C_G5_UPPER, POLARISED, 1},
    {LAMBDA, C_G5_UPPER, POLARISED, 1},
    {SIGMA_STAR, C_MINUS_UPPER, POLARISED, 4},
    {SIGMA, C_G5, UNPOLARISED, 1},
    {SIGMA, C_G5_G4, UNPOLARISED, 1},
    {SIGMA, C_G5_UPPER, UNPOLARISED, 1},
    {NAIVE_LAMBDA, C_G5, UNPOLARISED, 1},
    {XI, C_G5, UNPOLARISED, 1},
    {NAIVE_LAMBDA, C_G5, UNPOLARISED, 1},
    {XI, C_G5, POLARISED, 1},
    {SIGMA, C_G5_LOWER, POLARISED_NEGATIVE, 1},
};

static dcomplex gamma_entry(double complex factor, int n, int row, int column)
{
    const double complex z = factor * (const double complex[]){1, I, -1, -I}[product_turns(n, row) & 3];
    return column == product_partner(n, row) ? dcomplex_of(creal(z), cimag(z)) : dcomplex_of(0, 0);
}

/* a Gamma(m) + b Gamma(n) */
static spin_matrix gamma_sum(double complex a, int m, double complex b, int n)
{
    spin_matrix sum;
    for (int row = 0; row < 4; row++)
        for (int column = 0; column < 4; column++)
            sum.e[row][column] = dadd(gamma_entry(a, m, row, column), gamma_entry(b, n, row, column));
    return sum;
}

static spin_matrix times(spin_matrix a, spin_matrix b)
{
    spin_matrix product = {0};
    for (int row = 0; row < 4; row++)
        for (int column = 0; column < 4; column++)
            for (int k = 0; k < 4; k++)
                product.e[row][column] = dmul_add(product.e[row][column], a.e[row][k], b.e[k][column]);
    return product;
}

static spin_matrix transposed(spin_matrix a)
{
    spin_matrix b;
    for (int row = 0; row < 4; row++)
        for (int column = 0; column < 4; column++)
            b.e[row][column] = a.e[column][row];
    return b;
}

/* left formula right */
static spin_matrix between(spin_matrix left, const struct spin_formula *formula, spin_matrix right)
{
    for (int n = 0; n < COUNT_OF(formula->factor) && formula->factor[n].a != 0; n++)
        left = times(left, gamma_sum(formula->factor[n].a, formula->factor[n].m, formula->factor[n].b,
                                     formula->factor[n].n));
    return times(left, right);
}

/* The traces that share a diquark and an order. Where both propagators are one, the first order
 * serves all. */
static void list_traces(struct baryon_args *args, const struct spectrum *spectrum, enum diquark diquark,
                        int order, bool degenerate, bool reversed)
{
    /* Reversing time turns each propagator S into -G S G, and the spin matrices take up that change. */
    const spin_matrix g = gamma_sum(1, reversed ? 7 : 0, 0, 0);
    args->sink = between(transposed(g), &diquarks[diquark], g);
    args->source = between(g, &diquarks[diquark], transposed(g));
    args->traces = 0;
    for (int channel = 0; channel < spectrum->baryon_count; channel++) {
        const struct baryon *baryon = &table[spectrum->baryon_number[channel]];
        const double factor = reversed ? -baryon->factor : baryon->factor;
        struct baryon_trace trace = {.projector = between(g, &projectors[baryon->projector], g),
                                     .channel = channel};
        for (int other = 0; other < ORDERS && baryon->diquark == diquark; other++) {
            if ((degenerate ? 0 : other) != order)
                continue;
            trace.direct += factor * weights[baryon->flavour][other][0];
            trace.exchange += factor * weights[baryon->flavour][other][1];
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
            forward[t] = dscale(0.5, dadd(forward[t], mirrored));
        }
    }
}
