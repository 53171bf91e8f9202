/* Two-point and three-point functions of random propagators, against products of explicit matrices. */
#include "physics/contractions/spectrum.h"
#include "physics/contractions/three_point/insertions.h"
#include "physics/contractions/three_point/sequential_source.h"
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

static struct quarks random_quarks(const int lattice[4], uint64_t seed)
{
    struct quarks quarks = {.u = reference_create(lattice, RANDOM_LINKS, seed)};
    for (int which = 0; which < 2; which++)
        for (int c = 0; c < SPINOR; c++)
            quarks.columns[which][c] = random_spinors(&quarks.u, seed + 1 + SPINOR * which + c);
    return quarks;
}

static void put_quarks(struct rig *rig, struct field fields[2], const struct quarks *quarks)
{
    rig_set_links(rig, &quarks->u);
    for (int which = 0; which < 2; which++) {
        fields[which] = rig_field(rig, DOUBLE, SPINOR);
        rig_put(rig, &fields[which], (const spinor *const *)quarks->columns[which]);
    }
}

static void free_quarks(struct quarks *quarks)
{
    for (int c = 0; c < SPINOR; c++)
        free(quarks->columns[0][c]), free(quarks->columns[1][c]);
    free(quarks->u.links);
}

static double complex wave_at(const int x[4], const int lattice[4], const struct frame *frame,
                              const int momentum[3])
{
    double complex wave = 1;
    for (int mu = 0, axis = 0; mu < 4; mu++)
        if (mu != frame->direction)
            wave *= cexp(2 * M_PI * I * momentum[axis++] * (x[mu] - frame->origin[mu]) / lattice[mu]);
    return wave;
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
    const double complex wave = wave_at(x, quarks->u.lattice, frame, momentum);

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

/* ---- Three-point functions ---- */

/* a + factor b */
static block combined(block a, double complex factor, block b)
{
    for (int row = 0; row < SPINOR; row++)
        for (int column = 0; column < SPINOR; column++)
            a.e[row][column] += factor * b.e[row][column];
    return a;
}

/* The first propagator at a site, after a path whose link has the plan's sign and phase. */
static block after_path(const struct quarks *quarks, const struct insertion_plan *plan, int site, int path)
{
    if (path == NO_LINK)
        return quark_at(quarks, 0, site);
    const int mu = axis_of(path), extent = quarks->u.lattice[mu];
    const int there = shifted(&quarks->u, site, mu, sign_of(path)), start = is_backward(path) ? there : site;
    int x[4];
    box_coordinates(quarks->u.lattice, start, x);
    const double complex factor =
        (x[mu] == extent - 1 ? plan->boundary[mu] : 1) * cexp(I * M_PI * plan->phases[mu] / extent);
    const matrix u = quarks->u.links[4 * start + mu];
    block link = {0};
    for (int row = 0; row < SPINOR; row++)
        for (int colour = 0; colour < 3; colour++)
            link.e[row][row / 3 * 3 + colour] =
                is_backward(path) ? conj(factor * u.e[colour][row % 3]) : factor * u.e[row % 3][colour];
    return product(link, quark_at(quarks, 0, there));
}

struct plain_insertions {
    double complex of[PATHS][GAMMAS][MAX_SLICES];
};

/* Collective: the ranks share the sites. The plan has one momentum, which is its centre. */
static void sum_insertions(struct plain_insertions *sums, const struct quarks *quarks,
                           const struct insertion_plan *plan)
{
    const struct frame *frame = &plan->frame;
    const int slices = quarks->u.lattice[frame->direction];
    for (int site = world_rank; site < quarks->u.volume; site += world_size) {
        int x[4];
        box_coordinates(quarks->u.lattice, site, x);
        const double complex wave = wave_at(x, quarks->u.lattice, frame, plan->momenta.centre);
        const int t = (x[frame->direction] - frame->slice + slices) % slices;
        for (int path = 0; path < PATHS; path++) {
            const block forward = after_path(quarks, plan, site, path);
            for (int n = 0; n < GAMMAS; n++)
                if (plan->gammas[path] >> n & 1)
                    sums->of[path][n][t] +=
                        wave * meson(forward, quark_at(quarks, 1, site), n, plan->source_gamma);
        }
    }
    MPI_Allreduce(MPI_IN_PLACE, sums, sizeof *sums / sizeof(double), MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
}

static void insertions_follow_each_path_with_its_sign_and_phase(void **state)
{
    (void)state;
    const struct grid_request split = some_split((int[]){4, 4, 4, 4 * world_size});
    struct insertion_plan plan = {.momenta = {.centre = {1, -1, 2}},
                                  .frame = {.direction = 3, .slice = 2, .origin = {1, 0, 3, 2}},
                                  .source_gamma = 6,
                                  .gammas = {[NO_LINK] = ALL_GAMMAS},
                                  .boundary = {-1, 1, 0, -1},
                                  .phases = {0, 0.7, 0, 0.3}};
    for (int path = 0; path < NO_LINK; path++)
        plan.gammas[path] = 1 << path | 1 << (GAMMAS - 1 - path);
    struct quarks quarks = random_quarks(split.lattice, 170);
    struct plain_insertions *wanted = zeros(1, sizeof *wanted);
    sum_insertions(wanted, &quarks, &plan);

    FOR_EACH_TARGET(target)
    {
        struct rig rig;
        struct field fields[2];
        struct insertions found;
        assert_true(rig_open(&rig, target, &split));
        put_quarks(&rig, fields, &quarks);
        assert_int_equal(
            measure_insertions(&found, &rig.pool, &plan, &fields[1], &fields[0], &rig.gauge, &rig.domain),
            SUCCESS);
        for (int path = 0; path < PATHS; path++) {
            for (int n = 0; n < GAMMAS; n++) {
                set_case("%s, path %d, Gamma(%d)", target, path, n);
                if (plan.gammas[path] >> n & 1)
                    assert_correlator(insertion_of(&found, path, n, 0), wanted->of[path][n], found.slices);
            }
        }
        rig_close(&rig);
    }
    free(wanted);
    free_quarks(&quarks);
}

/* What the hadron's correlator gains if the open line changes by `change`. That of u is quadratic in it. */
static double complex variation(const struct hadron *hadron, block first, block second, block change)
{
    if (hadron->kind == MESON_HADRON)
        return meson(change, first, hadron->gamma, 0);
    if (hadron->line == D_LINE)
        return nucleon(first, change);
    return (nucleon(combined(first, 1, change), second) - nucleon(combined(first, -1, change), second)) / 2;
}

static void check_sequential_source(struct rig *rig, const struct field fields[2],
                                    const struct quarks *quarks, const struct hadron_sink *sink)
{
    const bool takes_two = sink->hadron.kind != MESON_HADRON && sink->hadron.line == U_LINE;
    struct field source = field_of_zeros(&rig->pool, fields[0].space, DOUBLE, SPINOR);
    assert_int_equal(make_sequential_source(&source, sink, &fields[0], &fields[takes_two], &rig->domain),
                     SUCCESS);
    struct quarks made = {0};
    for (int c = 0; c < SPINOR; c++)
        made.columns[0][c] = rig_get(rig, &source, c);
    for (int site = 0; site < quarks->u.volume; site++) {
        int x[4];
        box_coordinates(quarks->u.lattice, site, x);
        const block change = quark_at(quarks, 1, (site + 1) % quarks->u.volume);
        double complex wanted = 0;
        if (x[sink->frame.direction] == sink->slice)
            wanted = sink->sign * wave_at(x, quarks->u.lattice, &sink->frame, sink->momentum) *
                     variation(&sink->hadron, quark_at(quarks, 0, site), quark_at(quarks, 1, site), change);
        assert_below(cabs(meson(change, quark_at(&made, 0, site), 0, 0) - wanted), 1e-11);
    }
    free_quarks(&made);
}

static void a_sequential_source_is_the_derivative_of_its_hadron(void **state)
{
    (void)state;
    const struct grid_request split = some_split((int[]){4, 4, 4, 4 * world_size});
    const struct hadron hadrons[] = {{.kind = MESON_HADRON, .gamma = 2},
                                     {.kind = MESON_HADRON, .gamma = 11},
                                     {.kind = NUCLEON_HADRON,
                                      .gamma = C_GAMMA5,
                                      .parity = 1,
                                      .has_unpolarised_part = true,
                                      .line = U_LINE},
                                     {.kind = NUCLEON_HADRON,
                                      .gamma = C_GAMMA5,
                                      .parity = 1,
                                      .has_unpolarised_part = true,
                                      .line = D_LINE}};
    struct quarks quarks = random_quarks(split.lattice, 200);
    FOR_EACH_TARGET(target)
    {
        struct rig rig;
        struct field fields[2];
        assert_true(rig_open(&rig, target, &split));
        put_quarks(&rig, fields, &quarks);
        for (int n = 0; n < COUNT_OF(hadrons); n++) {
            const struct hadron_sink sink = {.hadron = hadrons[n],
                                             .frame = {.direction = n % 2 ? 1 : 3, .origin = {1, 2, 3, 0}},
                                             .slice = 3,
                                             .momentum = {1, 2, -1},
                                             .sign = -1};
            set_case("%s, hadron %d", target, n);
            check_sequential_source(&rig, fields, &quarks, &sink);
        }
        rig_close(&rig);
    }
    free_quarks(&quarks);
}

int run_contraction_tests(void)
{
    const struct CMUnitTest contractions[] = {
        cmocka_unit_test(hadrons_that_decay_in_time),
        cmocka_unit_test(hadrons_that_decay_along_x),
        cmocka_unit_test(insertions_follow_each_path_with_its_sign_and_phase),
        cmocka_unit_test(a_sequential_source_is_the_derivative_of_its_hadron),
    };
    return cmocka_run_group_tests(contractions, NULL, NULL);
}
