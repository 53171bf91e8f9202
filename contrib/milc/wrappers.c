/* What the linker's --wrap puts in the place of MILC's solvers. Each has the type of MILC's own declaration,
 * so a version with other arguments does not compile. */
#include "cache.h"
#include "solves.h"

#include <stdio.h>
#include <stdlib.h>

__typeof__(ks_congrad_parity_cpu) solve_source __asm__("__wrap_ks_congrad_parity_cpu");
__typeof__(ks_congrad_block_parity_cpu) solve_sources __asm__("__wrap_ks_congrad_block_parity_cpu");
__typeof__(ks_multicg_offset_field_cpu) solve_masses __asm__("__wrap_ks_multicg_offset_field_cpu");
__typeof__(MPI_Init_thread) start_mpi_with_threads __asm__("__wrap_MPI_Init_thread");
__typeof__(MPI_Init_thread) start_mpi __asm__("__real_MPI_Init_thread");

/* MILC asks MPI for no threads, and insists on getting just that. Quiver has threads, which do not call MPI.
 */
int start_mpi_with_threads(int *argc, char ***argv, int required, int *provided)
{
    const int code =
        start_mpi(argc, argv, required < MPI_THREAD_FUNNELED ? MPI_THREAD_FUNNELED : required, provided);
    if (code == MPI_SUCCESS && *provided > required)
        *provided = required;
    return code;
}

/* Returns how many there are. */
static int list_parities(int parities[2], int wanted)
{
    if (wanted != EVEN && wanted != ODD && wanted != EVENANDODD)
        quiver_fail("the parity of a solve must be EVEN, ODD or EVENANDODD");
    parities[0] = wanted == ODD ? ODD : EVEN;
    parities[1] = ODD;
    return wanted == EVENANDODD ? 2 : 1;
}

/* So that the batches are few, and about equal. */
static int width_of_next_batch(int left)
{
    const int batches = (left + QV_MAX_COLUMNS - 1) / QV_MAX_COLUMNS;
    return (left + batches - 1) / batches;
}

/* MILC's final_relrsq is not squared, despite its name. */
static void fill_in(quark_invert_control *qic, const struct outcome *outcome)
{
    qic->final_rsq = qic->size_r = (Real)(outcome->resid * outcome->resid);
    qic->final_relrsq = qic->size_relr = (Real)outcome->relresid;
    qic->final_iters = outcome->most_iterations;
    qic->final_restart = 0;
    qic->converged = !outcome->has_missed;
}

/* The line has the form that scripts look for in MILC's output. */
static int account_for(int iterations, int masses, int sources, double start)
{
    total_iters += iterations;
    if (mynode() == 0) {
        printf("CONGRAD5: time = %e (Quiver) masses = %d srcs = %d iters = %d\n", MPI_Wtime() - start, masses,
               sources, iterations);
        fflush(stdout);
    }
    return iterations;
}

int solve_sources(int count, su3_vector **sources, su3_vector **solutions, quark_invert_control *qic,
                  Real mass, imp_ferm_links_t *fn)
{
    quiver_machine();
    const double start = MPI_Wtime();
    int parities[2];
    const int parity_count = list_parities(parities, qic->parity);
    struct request request = {.massless = quiver_operator_of(fn), .qic = qic};
    struct outcome outcome = {0};
    for (int p = 0; p < parity_count; p++) {
        for (int first = 0; first < count; first += request.count) {
            request.parity = parities[p];
            request.count = width_of_next_batch(count - first);
            request.sources = sources + first;
            request.solutions = solutions + first;
            quiver_solve_sources(&request, mass, &outcome);
        }
    }
    fill_in(qic, &outcome);
    return account_for(outcome.all_iterations, 1, count, start);
}

int solve_source(su3_vector *source, su3_vector *solution, quark_invert_control *qic, Real mass,
                 imp_ferm_links_t *fn)
{
    return solve_sources(1, &source, &solution, qic, mass, fn);
}

int solve_masses(su3_vector *source, su3_vector **solutions, ks_param *ksp, int count,
                 quark_invert_control *qic, imp_ferm_links_t *fn)
{
    if (count < 1)
        return 0;
    quiver_machine();
    const double start = MPI_Wtime();
    int parities[2], iterations = 0;
    const int parity_count = list_parities(parities, qic[0].parity);
    struct request request = {.massless = quiver_operator_of(fn), .sources = &source};
    struct outcome *outcomes = quiver_allocate(count * sizeof *outcomes);
    for (int p = 0; p < parity_count; p++) {
        for (int first = 0; first < count; first += request.count) {
            request.parity = parities[p];
            request.count = width_of_next_batch(count - first);
            request.solutions = solutions + first;
            request.qic = qic + first;
            quiver_solve_masses(&request, ksp + first, &qic[0], outcomes + first);
        }
    }
    for (int n = 0; n < count; n++) {
        fill_in(&qic[n], &outcomes[n]);
        iterations = outcomes[n].all_iterations > iterations ? outcomes[n].all_iterations : iterations;
    }
    free(outcomes);
    return account_for(iterations, count, 1, start);
}
