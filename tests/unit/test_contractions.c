/* Mesons, currents and the nucleon of random propagators, against products of explicit matrices. */
#include "physics/contractions/spectrum.h"
#include "tests/unit/rig.h"

#include <stdlib.h>

enum { GAMMA5 = 15, MAX_SLICES = 32 };

/* In spin and colour: [3 spin + colour] of the sink, and of the source. */
typedef struct {
    double complex e[SPINOR][SPINOR];
} block;

struct quarks {
    struct reference u;
    spinor *columns[2][SPINOR];
};

static block product(block a, block b)
{
    block c = {0};
    for (int row = 0; row < SPINOR; row++)
        for (int k = 0; k < SPINOR; k++)
            for (int column = 0; a.e[row][k] != 0 && column < SPINOR; column++)
                c.e[row][column] += a.e[row][k] * b.e[k][column];
    return c;
}

/* Chroma's Gamma(n), the product of the gamma_mu whose bit is set in n. */
static block gamma_of(int n)
{
    block g = {0};
    for (int i = 0; i < SPINOR; i++)
        g.e[i][i] = 1;
    for (int mu = 0; mu < 4; mu++) {
        block factor = {0};
        for (int row = 0; row < SPINOR; row++)
            for (int spin = 0; spin < 4; spin++)
                factor.e[row][3 * spin + row % 3] = gamma_matrix[mu][row / 3][spin];
        if (n >> mu & 1)
            g = product(g, factor);
    }
    return g;
}

static block quark_at(const struct quarks *quarks, int which, int site)
{
    block s;
    for (int sink = 0; sink < SPINOR; sink++)
        for (int source = 0; source < SPINOR; source++)
            s.e[sink][source] = quarks->columns[which][source][site].e[sink / 3][sink % 3];
    return s;
}

/* U_mu(x) S(x + mu) */
static block quark_from_ahead(const struct quarks *quarks, int which, int site, int mu)
{
    block link = {0};
    for (int row = 0; row < SPINOR; row++)
        for (int colour = 0; colour < 3; colour++)
            link.e[row][row / 3 * 3 + colour] = quarks->u.links[4 * site + mu].e[row % 3][colour];
    return product(link, quark_at(quarks, which, shifted(&quarks->u, site, mu, 1)));
}

/* tr[(gamma5 antiquark gamma5)^+ Gamma(sink) quark Gamma(source)] */
static double complex meson(block quark, block antiquark, int sink, int source)
{
    static block gammas[MESONS];
    for (int n = 0; n < MESONS && gammas[GAMMA5].e[0][0] == 0; n++)
        gammas[n] = gamma_of(n);
    const block left = product(gammas[GAMMA5], product(antiquark, gammas[GAMMA5]));
    const block right = product(gammas[sink], product(quark, gammas[source]));
    double complex trace = 0;
    for (int row = 0; row < SPINOR; row++)
        for (int column = 0; column < SPINOR; column++)
            trace += conj(left.e[row][column]) * right.e[row][column];
    return trace;
}

/* With K = Gamma(5), T = (1 + gamma_t) / 2, and the diquark
 * D_ab^nk = eps_ijk eps_lmn (S2 K)_ra^il (K S1)_rb^jm, it is tr[T S1 tr_spin(D)] + tr[T S1 D]. */
static double complex nucleon(block first, block second)
{
    static const int permutations[6][3] = {{0, 1, 2}, {1, 2, 0}, {2, 0, 1}, {1, 0, 2}, {0, 2, 1}, {2, 1, 0}};
    const block left = product(second, gamma_of(5)), right = product(gamma_of(5), first);
    const block turned = product(gamma_of(8), first);
    double complex sum = 0;
    for (int p = 0; p < 6; p++) {
        for (int q = 0; q < 6; q++) {
            const int i = permutations[p][0], j = permutations[p][1], k = permutations[p][2];
            const int l = permutations[q][0], m = permutations[q][1], n = permutations[q][2];
            const double sign = (p < 3) == (q < 3) ? 1 : -1;
            for (int r = 0; r < 4; r++) {
                for (int a = 0; a < 4; a++) {
                    for (int b = 0; b < 4; b++) {
                        const double complex direct =
                            (first.e[3 * b + k][3 * b + n] + turned.e[3 * b + k][3 * b + n]) / 2;
                        const double complex exchange =
                            (first.e[3 * b + k][3 * a + n] + turned.e[3 * b + k][3 * a + n]) / 2;
                        sum += sign * left.e[3 * r + i][3 * a + l] *
                               (direct * right.e[3 * r + j][3 * a + m] +
                                exchange * right.e[3 * r + j][3 * b + m]);
                    }
                }
            }
        }
    }
    return sum;
}

/* What the test compares, by the slice from the source. */
enum {
    FIRST_MESON = 0,
    PROTON = MESONS,
    CONSERVED_CURRENT,
    SPLIT_AXIAL_CURRENT,
    LOCAL_AXIAL_CURRENT,
    CHANNELS
};

struct correlators {
    double complex of[CHANNELS][MAX_SLICES];
};

static void add_site(struct correlators *sums, const struct quarks *quarks, const struct spectrum_plan *plan,
                     const int momentum[3], int site)
{
    const struct frame *frame = &plan->frame;
    const int decay = frame->direction, slices = quarks->u.lattice[decay], first_axis = decay == 0 ? 1 : 0;
    int x[4];
    box_coordinates(quarks->u.lattice, site, x);
    double complex wave = 1;
    for (int mu = 0, axis = 0; mu < 4; mu++)
        if (mu != decay)
            wave *=
                cexp(2 * M_PI * I * momentum[axis++] * (x[mu] - frame->origin[mu]) / quarks->u.lattice[mu]);

    const int t = (x[decay] - frame->slice + slices) % slices;
    const block s1 = quark_at(quarks, 0, site), s2 = quark_at(quarks, 1, site);
    for (int n = 0; n < MESONS; n++)
        sums->of[FIRST_MESON + n][t] += wave * meson(s1, s2, n, n);
    sums->of[PROTON][t] += wave * nucleon(s1, s2) * (x[decay] < frame->slice ? plan->boundary : 1);

    /* ((gamma - 1) forward + (gamma + 1) backward) / 2 */
    const block s1_beside = quark_from_ahead(quarks, 0, site, first_axis),
                s2_beside = quark_from_ahead(quarks, 1, site, first_axis);
    const int gamma = 1 << first_axis, axial = GAMMA5 ^ (1 << decay);
    sums->of[CONSERVED_CURRENT][t] +=
        creal(meson(s1_beside, s2, gamma, gamma) - meson(s1_beside, s2, 0, gamma) +
              meson(s1, s2_beside, gamma, gamma) + meson(s1, s2_beside, 0, gamma)) /
        2;
    sums->of[SPLIT_AXIAL_CURRENT][t] -=
        creal(meson(quark_from_ahead(quarks, 0, site, decay), s2, axial, GAMMA5) +
              meson(s1, quark_from_ahead(quarks, 1, site, decay), axial, GAMMA5)) /
        2;
    sums->of[LOCAL_AXIAL_CURRENT][t] -= creal(meson(s1, s2, axial, GAMMA5));
}

/* Collective: the ranks share the sites. */
static struct correlators plain_correlators(const struct quarks *quarks, const struct spectrum_plan *plan,
                                            const int momentum[3])
{
    struct correlators sums = {0};
    for (int site = world_rank; site < quarks->u.volume; site += world_size)
        add_site(&sums, quarks, plan, momentum, site);
    MPI_Allreduce(MPI_IN_PLACE, &sums, sizeof sums / sizeof(double), MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    return sums;
}

static void assert_correlator(const dcomplex *found, const double complex *wanted, int slices)
{
    for (int t = 0; t < slices; t++)
        assert_below(cabs(found[t].re + I * found[t].im - wanted[t]), 1e-11);
    assert_below(1e-2, cabs(wanted[0]) + cabs(wanted[1]));
}

static void assert_spectrum(const struct spectrum *spectrum, const int momentum[3],
                            const struct correlators *wanted)
{
    const int slices = spectrum->slices, momenta = spectrum->momenta.count;
    int listed = 0;
    while (listed < momenta && memcmp(spectrum->momenta.momentum[listed], momentum, sizeof(int[3])) != 0)
        listed++;
    assert_true(listed < momenta);
    for (int n = 0; n < MESONS; n++)
        assert_correlator(spectrum->mesons + (n * momenta + listed) * slices, wanted->of[FIRST_MESON + n],
                          slices);
    assert_correlator(spectrum->baryons + listed * slices, wanted->of[PROTON], slices);

    const int currents[] = {3, VECTOR_CURRENTS, VECTOR_CURRENTS + 1};
    for (int n = 0; n < COUNT_OF(currents); n++) {
        dcomplex found[MAX_SLICES];
        for (int t = 0; t < slices; t++)
            found[t] = dcomplex_of(spectrum->currents[currents[n] * slices + t], 0);
        assert_correlator(found, wanted->of[CONSERVED_CURRENT + n], slices);
    }
}

static void check_spectrum(struct frame frame, const int momentum[3])
{
    const struct grid_request split = some_split((int[]){4, 4, 4, 4 * world_size});
    const struct spectrum_plan plan = {.mesons = true,
                                       .currents = true,
                                       .baryons = 1 << NUCLEON,
                                       .momenta.max_square = 2,
                                       .frame = frame,
                                       .boundary = -1};
    struct quarks quarks = {.u = reference_create(split.lattice, RANDOM_LINKS, 140)};
    for (int which = 0; which < 2; which++)
        for (int c = 0; c < SPINOR; c++)
            quarks.columns[which][c] = random_spinors(&quarks.u, 141 + SPINOR * which + c);
    const struct correlators wanted = plain_correlators(&quarks, &plan, momentum);

    FOR_EACH_TARGET(target)
    {
        struct rig rig;
        struct spectrum spectrum;
        assert_true(rig_open(&rig, target, &split));
        rig_set_links(&rig, &quarks.u);
        struct field first = rig_field(&rig, DOUBLE, SPINOR), second = rig_field(&rig, DOUBLE, SPINOR);
        rig_put(&rig, &first, (const spinor *const *)quarks.columns[0]);
        rig_put(&rig, &second, (const spinor *const *)quarks.columns[1]);
        assert_int_equal(
            measure_spectrum(&spectrum, &rig.pool, &plan, &first, &second, &rig.gauge, &rig.domain), SUCCESS);
        assert_spectrum(&spectrum, momentum, &wanted);

        /* A GPU gets a thread for each row and each of the three momenta along it. */
        const struct fourier_args *first_sum = &spectrum.momenta.along_axis[0];
        assert_int_equal(first_sum->launch.count, 3 * rig.domain.geometry.volume / first_sum->extent);
        rig_close(&rig);
    }
    for (int c = 0; c < SPINOR; c++)
        free(quarks.columns[0][c]), free(quarks.columns[1][c]);
    free(quarks.u.links);
}

static void hadrons_that_decay_in_time(void **state)
{
    (void)state;
    check_spectrum((struct frame){.direction = 3, .slice = 3, .origin = {1, 2, 3, 3}}, (int[]){1, 0, -1});
}

static void hadrons_that_decay_along_x(void **state)
{
    (void)state;
    check_spectrum((struct frame){.direction = 0, .slice = 1, .origin = {1, 0, 3, 2}}, (int[]){0, -1, 1});
}

int run_contraction_tests(void)
{
    const struct CMUnitTest contractions[] = {
        cmocka_unit_test(hadrons_that_decay_in_time),
        cmocka_unit_test(hadrons_that_decay_along_x),
    };
    return cmocka_run_group_tests(contractions, NULL, NULL);
}
