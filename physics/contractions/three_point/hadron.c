#include "physics/contractions/three_point/hadron.h"

#include "physics/contractions/spin_matrix.h"

/* A baryon's correlator is a sum over three quarks a, b and c, of which the first two form the diquark D (see
 * struct baryon_args). It has a direct term, tr[T c tr_spin(D)], and an exchange term, tr[T c D]. */
enum place { A, B, C, PLACES };

struct term_weights {
    double direct, exchange;
};

/* By the place of the d quark. */
static const struct term_weights weights[][PLACES] = {
    [NUCLEON_HADRON] = {[A] = {.direct = 1, .exchange = 1}},
    [DELTA_HADRON] = {[A] = {.direct = 2, .exchange = 2},
                      [B] = {.direct = 0, .exchange = 2},
                      [C] = {.direct = 1, .exchange = 2}},
};

static spin_matrix parity_projector(int parity)
{
    return spin_sum(spin_gamma(0.5, UNIT_GAMMA), spin_gamma(0.5 * parity, TIME_GAMMA));
}

static spin_matrix diquark_of(const struct hadron *baryon)
{
    spin_matrix k = spin_gamma(1, baryon->gamma);
    if (baryon->is_lowered)
        k = spin_product(k, spin_sum(spin_gamma(0.5, 2), spin_gamma(0.5 * I, 1)));
    return baryon->diquark_parity ? spin_product(k, parity_projector(baryon->diquark_parity)) : k;
}

static spin_matrix projector_of(const struct hadron *baryon)
{
    static const struct {
        double complex factor;
        int gamma;
    } spins[] = {[ALONG_X] = {.factor = -I, .gamma = 6},
                 [ALONG_Y] = {.factor = I, .gamma = 5},
                 [ALONG_Z] = {.factor = -I, .gamma = 3}};
    const spin_matrix spin =
        spin_gamma(spins[baryon->polarisation].factor, spins[baryon->polarisation].gamma);
    return spin_product(parity_projector(baryon->parity),
                        spin_sum(spin_gamma(baryon->has_unpolarised_part, UNIT_GAMMA), spin));
}

bool has_symmetric_diquark(const struct hadron *baryon)
{
    const spin_matrix k = diquark_of(baryon);
    for (int row = 0; row < 4; row++)
        for (int column = 0; column < row; column++)
            if (k.e[row][column].re != k.e[column][row].re || k.e[row][column].im != k.e[column][row].im)
                return false;
    return true;
}

struct baryon_spins {
    const struct hadron *baryon;
    spin_matrix diquark, projector;
};

/* The factor of eps eps a b c in the correlator, for the quarks' pairs of spins. */
static dcomplex coefficient(const struct baryon_spins *matrices, struct term_weights weight,
                            const int spins[PLACES])
{
    const spin_matrix *k = &matrices->diquark, *t = &matrices->projector;
    int sink[PLACES], source[PLACES];
    for (enum place place = A; place < PLACES; place++) {
        sink[place] = spins[place] / 4;
        source[place] = spins[place] % 4;
    }
    const dcomplex direct = dmul(k->e[source[A]][source[B]], t->e[source[C]][sink[C]]);
    const dcomplex exchange = dmul(k->e[source[A]][source[C]], t->e[source[B]][sink[C]]);
    return dmul(k->e[sink[A]][sink[B]],
                dadd(dscale(weight.direct, direct), dscale(weight.exchange, exchange)));
}

/* Its sum over the places that the varied quark can have. The two epsilons together do not mind their order.
 */
static dcomplex derivative(const struct baryon_spins *matrices, int varied, int first, int second)
{
    const struct hadron *baryon = matrices->baryon;
    dcomplex sum = {0, 0};
    for (enum place d = A; d < PLACES; d++) {
        for (enum place place = A; place < PLACES; place++) {
            if ((place == d) != (baryon->line == D_LINE))
                continue;
            const enum place of_second = place == d ? (d + 1) % PLACES : d;
            int spins[PLACES] = {first, first, first};
            spins[place] = varied;
            spins[of_second] = second;
            sum = dadd(sum, coefficient(matrices, weights[baryon->kind][d], spins));
        }
    }
    return sum;
}

void list_diquark_terms(struct diquark_term *terms, int first_term[SPIN_PAIRS + 1],
                        const struct hadron *baryon)
{
    const struct baryon_spins matrices = {
        .baryon = baryon, .diquark = diquark_of(baryon), .projector = projector_of(baryon)};
    int count = 0;
    for (int varied = 0; varied < SPIN_PAIRS; varied++) {
        const double gamma5_signs = (varied / 4 < 2) == (varied % 4 < 2) ? 1 : -1;
        first_term[varied] = count;
        for (int first = 0; first < SPIN_PAIRS; first++) {
            for (int second = 0; second < SPIN_PAIRS; second++) {
                const dcomplex weight = dscale(gamma5_signs, derivative(&matrices, varied, first, second));
                if (weight.re != 0 || weight.im != 0)
                    terms[count++] =
                        (struct diquark_term){.weight = weight, .first = first, .second = second};
            }
        }
    }
    first_term[SPIN_PAIRS] = count;
}
