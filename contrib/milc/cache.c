#include "cache.h"

#include <math.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

/* Each Naik epsilon has links of its own. */
enum { KEPT_OPERATORS = 4 };

static struct kept_operator {
    qv_operator *op;
    uint64_t hash;
    double epsilon;
    long long last_use;
} operators[KEPT_OPERATORS];

/* One for each parity, as MILC's solves take turns at them. */
static struct kept_solver {
    qv_solver *solver;
    qv_operator *op;
    const qv_operator *massless;
    double mass;
    qv_solver_options options;
} solvers[2];

/* ---- Solvers ---- */

static void forget_solver(struct kept_solver *kept)
{
    qv_solver_destroy(kept->solver);
    qv_operator_destroy(kept->op);
    *kept = (struct kept_solver){0};
}

/* In all members that the plug-in sets. */
static bool are_alike(const qv_solver_options *a, const qv_solver_options *b)
{
    return a->columns == b->columns && a->tolerance == b->tolerance &&
           a->max_iterations == b->max_iterations && a->use_guess == b->use_guess &&
           a->equations == b->equations;
}

qv_solver *quiver_solver_of(const qv_operator *massless, double mass, const qv_solver_options *options)
{
    struct kept_solver *kept = &solvers[options->form == QV_ODD_SQUARE];
    if (kept->massless == massless && kept->mass == mass && are_alike(&kept->options, options))
        return kept->solver;
    forget_solver(kept);
    *kept = (struct kept_solver){.massless = massless, .mass = mass, .options = *options};
    quiver_check(qv_operator_create_at_mass(massless, mass, &kept->op));
    quiver_check(qv_solver_create(kept->op, options, &kept->solver));
    return kept->solver;
}

/* ---- The hash ---- */

/* The shift brings a sign down to where a second one cannot cancel it. */
static uint64_t mixed(uint64_t hash, uint64_t word)
{
    hash = (hash ^ word) * 0x9e3779b97f4a7c15U;
    return hash ^ (hash >> 29);
}

/* Of the four links of a site, in chains that run side by side. */
static uint64_t hash_of_site(const su3_matrix *links, uint64_t seed)
{
    uint64_t chains[4] = {0}, hash = seed;
    for (size_t at = 0; at < sizeof *links; at += sizeof(uint64_t)) {
        for (int mu = 0; mu < 4; mu++) {
            uint64_t word;
            memcpy(&word, (const char *)&links[mu] + at, sizeof word);
            chains[mu] = mixed(chains[mu], word);
        }
    }
    for (int mu = 0; mu < 4; mu++)
        hash = mixed(mixed(hash, 0), chains[mu]);
    return mixed(hash, 0);
}

/* The same on all ranks. */
static uint64_t hash_of_links(const imp_ferm_links_t *fn)
{
    const struct machine *machine = quiver_machine();
    const uint64_t first_site = machine->sites * mynode();
    uint64_t sum = 0;
#pragma omp parallel for num_threads(machine->threads) reduction(+ : sum)
    for (size_t site = 0; site < machine->sites; site++) {
        const uint64_t of_fat = hash_of_site(&fn->fat[4 * site], first_site + site);
        sum += fn->lng ? hash_of_site(&fn->lng[4 * site], of_fat) : of_fat;
    }
    MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_UINT64_T, MPI_SUM, machine->comm);
    return sum;
}

/* ---- Operators ---- */

static qv_gauge *imported(const su3_matrix *links)
{
    qv_layout layout = quiver_milc_layout();
    layout.stride = 4 * sizeof *links;
    qv_gauge *gauge;
    quiver_check(qv_gauge_create(quiver_machine()->context, &gauge));
    quiver_check(qv_gauge_import(gauge, (const void *[]){links, links + 1, links + 2, links + 3}, &layout));
    return gauge;
}

/* MILC gives naive quarks long links too, which are zero. */
static bool has_long_links(const imp_ferm_links_t *fn)
{
    const size_t count = fn->lng ? quiver_machine()->sites * 4 * (sizeof(su3_matrix) / sizeof(Real)) : 0;
    double found = 0;
    for (size_t n = 0; n < count && found == 0; n++)
        found = ((const Real *)fn->lng)[n] != 0;
    quiver_sum(&found, 1);
    return found > 0;
}

/* out = D in */
static void hop(const qv_operator *massless, void *out, const void *in)
{
    const qv_layout layout = quiver_milc_layout();
    qv_field *given, *image;
    quiver_check(qv_field_create_for(massless, 1, &given));
    quiver_check(qv_field_create_for(massless, 1, &image));
    quiver_check(qv_field_import(given, &in, &layout));
    quiver_check(qv_operator_apply(massless, QV_FULL, 0, image, given));
    quiver_check(qv_field_export(image, &out, &layout));
    qv_field_destroy(image);
    qv_field_destroy(given);
}

/* On every site, for a vector of noise. */
static void compare_with_milc(const qv_operator *massless, imp_ferm_links_t *fn)
{
    const struct machine *machine = quiver_machine();
    const size_t count = machine->sites * VECTOR_REALS;
    Real *noise = quiver_allocate(3 * count * sizeof(Real)), *ours = noise + count, *milcs = ours + count;
    for (size_t n = 0; n < count; n++)
        noise[n] = (Real)(0x1p-63 * (double)mixed(mixed(mixed(0, n), mynode()), 0) - 1);
    hop(massless, ours, noise);
    dslash_fn_field((su3_vector *)noise, (su3_vector *)milcs, EVENANDODD, fn);

    double largest = 0;
    for (size_t n = 0; n < count; n++)
        largest = fmax(largest, fabs(ours[n]));
    const double bound = largest * (sizeof(Real) == sizeof(float) ? 1e-5 : 1e-13);
    bool agree = true;
    for (size_t n = 0; n < count; n++)
        agree &= fabs(ours[n] - milcs[n]) <= bound;
    free(noise);
    quiver_check(qv_context_agree(machine->context, "comparing the operators",
                                  agree ? NULL : "MILC's hop is not that of its fat and long links"));
}

static qv_operator *operator_of_new_links(imp_ferm_links_t *fn)
{
    const double start = MPI_Wtime();
    qv_gauge *fat_links = imported(fn->fat), *long_links = has_long_links(fn) ? imported(fn->lng) : NULL;
    qv_staggered_links links = QV_STAGGERED_LINKS_INIT;
    links.hold_eta = 1;
    links.boundary[3] = 1;
    qv_operator *op;
    quiver_check(qv_operator_create_of_links(fat_links, long_links, &links, &op));
    qv_gauge_destroy(long_links);
    qv_gauge_destroy(fat_links);
    compare_with_milc(op, fn);
    quiver_say("new links for epsilon %g, in %.3f s", fn->eps_naik, MPI_Wtime() - start);
    return op;
}

/* New links replace those of their epsilon, or else those that were used longest ago. */
static struct kept_operator *place_for(uint64_t hash, double epsilon)
{
    struct kept_operator *of_epsilon = NULL, *oldest = operators;
    for (struct kept_operator *kept = operators; kept < operators + KEPT_OPERATORS; kept++) {
        if (kept->op && kept->hash == hash)
            return kept;
        if (kept->op && kept->epsilon == epsilon)
            of_epsilon = kept;
        if (kept->last_use < oldest->last_use)
            oldest = kept;
    }
    return of_epsilon ? of_epsilon : oldest;
}

const qv_operator *quiver_operator_of(imp_ferm_links_t *fn)
{
    static long long uses;
    if (!fn || !fn->fat)
        quiver_fail("a solve was given no links");
    const uint64_t hash = hash_of_links(fn);
    struct kept_operator *kept = place_for(hash, fn->eps_naik);
    if (!kept->op || kept->hash != hash) {
        forget_solver(&solvers[0]);
        forget_solver(&solvers[1]);
        qv_operator_destroy(kept->op);
        *kept =
            (struct kept_operator){.op = operator_of_new_links(fn), .hash = hash, .epsilon = fn->eps_naik};
    }
    kept->last_use = ++uses;
    return kept->op;
}
