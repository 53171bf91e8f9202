/* usage: [mpirun -n RANKS] milc-client CASE [SPLIT]
 * Makes MILC's calls of the plug-in, and checks each solution with the stand-in's own hop. It prints "passed"
 * at the end. SPLIT is the direction that the ranks share. */
#include "milc.h"

#include <complex.h>
#include <math.h>
#include <mpi.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define TOLERANCE (sizeof(Real) == sizeof(float) ? 1e-5 : 1e-11)

/* What the stand-in's own rounding adds to a residual. */
#define ROUNDING (sizeof(Real) == sizeof(float) ? 3e-6 : 1e-14)

#define EXPECT(condition) expect(condition, #condition, __LINE__)

static void expect(bool holds, const char *text, int line)
{
    if (holds)
        return;
    fprintf(stderr, "client.c:%d: %s does not hold\n", line, text);
    MPI_Abort(MPI_COMM_WORLD, 3);
}

static Complex random_number(void)
{
    const double real = drand48() - 0.5;
    return (Complex)(real + I * (drand48() - 0.5));
}

/* All memory that the cases take. */
static void *taken[1000];
static int taken_count;

static void *take(size_t site_bytes)
{
    return taken[taken_count++] = stand_in_zeros(own_sites, site_bytes);
}

static su3_vector *zero_field(void)
{
    return take(sizeof(su3_vector));
}

static su3_vector *random_field(void)
{
    su3_vector *field = zero_field();
    for (size_t site = 0; site < own_sites; site++)
        for (int a = 0; a < 3; a++)
            field[site].c[a] = random_number();
    return field;
}

static su3_matrix *random_links(Real size)
{
    su3_matrix *links = take(4 * sizeof *links);
    for (size_t n = 0; n < 4 * own_sites; n++)
        for (int a = 0; a < 3; a++)
            for (int b = 0; b < 3; b++)
                links[n].e[a][b] = size * random_number();
    return links;
}

static imp_ferm_links_t links_for(double epsilon)
{
    su3_matrix *fat = random_links(1);
    return (imp_ferm_links_t){.eps_naik = epsilon, .fat = fat, .lng = random_links((Real)(1 + epsilon) / 24)};
}

static quark_invert_control control(int parity)
{
    return (quark_invert_control){.resid = (Real)TOLERANCE, .parity = parity, .max = 100, .nrestart = 5};
}

static double norm2_of(su3_vector vector)
{
    double sum = 0;
    for (int a = 0; a < 3; a++)
        sum += creal(vector.c[a] * conj(vector.c[a]));
    return sum;
}

struct measures {
    double resid, relresid;
};

static struct measures measure(const su3_vector *b, su3_vector *y, int parity, double shift,
                               imp_ferm_links_t *fn)
{
    su3_vector *r = stand_in_zeros(own_sites, sizeof *r);
    dslash_fn_field(y, r, EVENANDODD, fn);
    dslash_fn_field(r, r, EVENANDODD, fn);
    enum { R2, B2, RATIOS, SITES, SUMS };
    double sums[SUMS] = {0};
    const size_t first = parity == ODD ? own_sites / 2 : 0, end = parity == EVEN ? own_sites / 2 : own_sites;
    for (size_t site = first; site < end; site++) {
        for (int a = 0; a < 3; a++)
            r[site].c[a] += b[site].c[a] - shift * y[site].c[a];
        sums[R2] += norm2_of(r[site]);
        sums[B2] += norm2_of(b[site]);
        sums[RATIOS] += norm2_of(y[site]) == 0 ? 1 : norm2_of(r[site]) / norm2_of(y[site]);
        sums[SITES]++;
    }
    free(r);
    MPI_Allreduce(MPI_IN_PLACE, sums, SUMS, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    return (struct measures){.resid = sqrt(sums[R2] / sums[B2]),
                             .relresid = sqrt(sums[RATIOS] / sums[SITES])};
}

static bool solves(const su3_vector *b, su3_vector *y, const quark_invert_control *qic, double shift,
                   imp_ferm_links_t *fn)
{
    const double resid = measure(b, y, qic->parity, shift, fn).resid;
    return qic->converged && resid <= qic->resid + ROUNDING && resid <= sqrt(qic->final_rsq) + ROUNDING &&
           sqrt(qic->final_rsq) <= 1.001 * qic->resid;
}

/* Returns the iterations. */
static int solve_and_check(su3_vector *b, su3_vector *y, int parity, Real mass, imp_ferm_links_t *fn)
{
    quark_invert_control qic = control(parity);
    const int before = total_iters, iterations = ks_congrad_parity_cpu(b, y, &qic, mass, fn);
    EXPECT(solves(b, y, &qic, 4 * mass * mass, fn));
    EXPECT(total_iters == before + iterations && (parity == EVENANDODD || qic.final_iters == iterations));
    return iterations;
}

static bool is_zero(const su3_vector *field, size_t count)
{
    double sum = 0;
    for (size_t site = 0; site < count; site++)
        sum += norm2_of(field[site]);
    return sum == 0;
}

static void single_sources(void)
{
    imp_ferm_links_t fn = links_for(0);
    su3_vector *b = random_field(), *y = zero_field();
    const size_t half = own_sites / 2;
    const int iterations = solve_and_check(b, y, ODD, 0.5, &fn);
    EXPECT(iterations > 10 && is_zero(y, half));
    solve_and_check(b, y, EVEN, 0.5, &fn);
    EXPECT(solve_and_check(b, y, EVENANDODD, 0.5, &fn) < 5); /* the guess is kept, as is the other parity */
    EXPECT(solve_and_check(b, y, ODD, (Real)0.5001, &fn) < iterations);
    solve_and_check(b, random_field(), EVENANDODD, 0.25, &fn);

    quark_invert_control qic = control(EVEN);
    EXPECT(ks_congrad_parity_cpu(zero_field(), y, &qic, 0.5, &fn) == 0);
    EXPECT(qic.converged && qic.final_rsq == 0 && is_zero(y, half) && !is_zero(y + half, half));
}

/* More than fit one batch, and one of them zero. */
static void many_sources(void)
{
    enum { COUNT = 26, ZERO = 14 };
    imp_ferm_links_t fn = links_for(0);
    su3_vector *b[COUNT], *y[COUNT];
    for (int n = 0; n < COUNT; n++) {
        b[n] = n == ZERO ? zero_field() : random_field();
        y[n] = random_field();
    }
    quark_invert_control qic = control(EVENANDODD);
    EXPECT(ks_congrad_block_parity_cpu(COUNT, b, y, &qic, 1, &fn) > COUNT * qic.final_iters);
    for (int n = 0; n < COUNT; n++)
        EXPECT(n == ZERO ? is_zero(y[n], own_sites) : solves(b[n], y[n], &qic, 4, &fn));
}

/* The last mass asks for more than the first. */
static void check_masses(int count, double ratio, int parity, imp_ferm_links_t *fn)
{
    enum { MOST = 26 };
    su3_vector *b = random_field(), *y[MOST];
    ks_param ksp[MOST];
    quark_invert_control qic[MOST];
    for (int n = 0; n < count; n++) {
        y[n] = random_field();
        ksp[n].offset = (Real)pow(ratio, (n + 1) % count);
        qic[n] = control(parity);
        qic[n].resid *= n < count - 1 ? 100 : 1;
    }
    EXPECT(ks_multicg_offset_field_cpu(b, y, ksp, count, qic, fn) > 10);
    for (int n = 0; n < count; n++)
        EXPECT(solves(b, y[n], &qic[n], ksp[n].offset, fn));
    EXPECT(ks_multicg_offset_field_cpu(zero_field(), y, ksp, count, qic, fn) == 0);
    for (int n = 0; n < count; n++)
        EXPECT(qic[n].converged && is_zero(y[n] + (parity == ODD ? own_sites / 2 : 0), own_sites / 2));
}

static void many_masses(void)
{
    imp_ferm_links_t fn = links_for(0);
    check_masses(3, 30, ODD, &fn);
    check_masses(26, 1.1, EVENANDODD, &fn);
}

static void negate(su3_matrix *link)
{
    for (int a = 0; a < 3; a++)
        for (int b = 0; b < 3; b++)
            link->e[a][b] = -link->e[a][b];
}

/* Six sets of links are new. */
static void changing_links(void)
{
    imp_ferm_links_t light = links_for(0), heavy = links_for(-0.2);
    su3_vector *b = random_field();
    for (int round = 0; round < 2; round++) {
        solve_and_check(b, zero_field(), EVEN, 1, &light);
        solve_and_check(b, zero_field(), EVEN, 1, &heavy);
    }
    const bool is_last = mynode() == numnodes() - 1;
    if (is_last)
        negate(&light.fat[5]);
    solve_and_check(b, zero_field(), EVEN, 1, &light);
    if (is_last)
        light.lng[4 * own_sites - 1].e[2][2] *= I;
    solve_and_check(b, zero_field(), EVEN, 1, &light);
    memset(light.lng, 0, 4 * own_sites * sizeof *light.lng); /* naive quarks */
    solve_and_check(b, zero_field(), EVEN, 1, &light);
    solve_and_check(b, zero_field(), EVEN, 1, &heavy);
    heavy.fat = light.fat;
    solve_and_check(b, zero_field(), EVEN, 1, &heavy);
}

static su3_vector *point_source(void)
{
    su3_vector *b = zero_field();
    b[0].c[0] = mynode() == 0;
    return b;
}

/* The solution falls by more than double precision can hold in one sum. */
static void tails(void)
{
    const Real mass = 40, relresid = sizeof(Real) == sizeof(float) ? 0.3F : 1e-4F;
    imp_ferm_links_t fn = links_for(0);
    su3_vector *b = point_source(), *y[2] = {zero_field(), zero_field()};
    quark_invert_control qic[2] = {control(EVEN), control(EVEN)};
    ks_congrad_parity_cpu(b, y[0], qic, mass, &fn);
    EXPECT(measure(b, y[0], EVEN, 4 * mass * mass, &fn).relresid > relresid);

    qic[0].relresid = qic[1].relresid = relresid;
    ks_congrad_parity_cpu(b, y[0], qic, mass, &fn);
    EXPECT(solves(b, y[0], qic, 4 * mass * mass, &fn) && qic[0].final_relrsq <= relresid * relresid);
    EXPECT(measure(b, y[0], EVEN, 4 * mass * mass, &fn).relresid <= 1.01 * relresid * relresid);

    ks_param ksp[2] = {{.offset = 1}, {.offset = 4 * mass * mass}};
    qic[0].resid = qic[1].resid = 0;
    ks_multicg_offset_field_cpu(b, y, ksp, 2, qic, &fn);
    for (int n = 0; n < 2; n++)
        EXPECT(qic[n].converged &&
               measure(b, y[n], EVEN, ksp[n].offset, &fn).relresid <= 1.01 * relresid * relresid);
}

static void all_solves(void)
{
    single_sources();
    many_sources();
    many_masses();
    tails();
}

/* The solve must end the run, or say that it has not converged. */
static void trouble(const char *name)
{
    imp_ferm_links_t fn = links_for(0);
    su3_vector *b = random_field(), *y = zero_field();
    quark_invert_control qic = control(EVEN);
    stand_in.has_other_layout = !strcmp(name, "layout");
    stand_in.has_other_hop = !strcmp(name, "hop");
    if (!strcmp(name, "nan") && mynode() == 0)
        y[3].c[0] = NAN;
    for (size_t site = 0; site < own_sites && !strcmp(name, "underflow"); site++)
        b[site] = (su3_vector){{(Real)1e-200}};
    if (!strcmp(name, "no-goal"))
        qic.resid = 0;
    if (!strcmp(name, "rounding"))
        qic.resid = (Real)1e-18;
    if (!strcmp(name, "relresid"))
        qic.relresid = (Real)1e-18;
    if (!strcmp(name, "limit") || !strcmp(name, "limit-of-masses"))
        qic.max = 1;
    if (!strcmp(name, "limit-of-masses"))
        ks_multicg_offset_field_cpu(b, &y, &(ks_param){.offset = 1}, 1, &qic, &fn);
    else
        ks_congrad_parity_cpu(b, y, &qic, 0.5, &fn);
    EXPECT(!qic.converged && qic.final_rsq > 0);
}

int main(int argc, char **argv)
{
    const char *name = argc > 1 ? argv[1] : "solves";
    stand_in_start(argc > 2 ? argv[2][0] - '0' : 3);
    srand48(1 + mynode());
    if (!strcmp(name, "solves")) {
        all_solves();
    } else if (!strcmp(name, "links")) {
        stand_in.hides_communicator = numnodes() == 1; /* as a MILC without MPI */
        changing_links();
    } else {
        trouble(name);
    }
    if (mynode() == 0)
        puts("passed");
    while (taken_count)
        free(taken[--taken_count]);
    MPI_Finalize();
    return 0;
}
