/* What all unit tests share. They run on every rank of MPI_COMM_WORLD, so each assertion must come out the
 * same on all of them: assert on global values. */
#ifndef TESTS_HARNESS_H
#define TESTS_HARNESS_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <stdbool.h>
#include <string.h>

extern int world_rank, world_size;

/* The names of the targets under test, ending in NULL. */
extern const char *tested_targets[];

#define FOR_EACH_TARGET(target) \
    for (const char *const *next_ = tested_targets, *(target); ((target) = *next_); next_++)

/* Names the case that a failure belongs to. */
void set_case(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Fails on NaN too. */
#define assert_below(value, bound) check_below(value, bound, #value, __FILE__, __LINE__)
void check_below(double value, double bound, const char *text, const char *file, int line);

#define assert_contains(text, part) check_contains(text, part, __FILE__, __LINE__)
void check_contains(const char *text, const char *part, const char *file, int line);

bool on_every_rank(bool holds);

/* The simulated device shows one GPU, unless this has given it one for each rank. Returns whether it is
 * simulated. */
bool show_a_gpu_for_each_rank(bool shows);

/* Zeros, for free(). */
void *zeros(size_t count, size_t size);

/* Each runs one file's tests and returns the number that failed. */
int run_api_tests(void);
int run_api_algebra_tests(void);
int run_api_mobius_tests(void);
int run_api_staggered_tests(void);
int run_contraction_tests(void);
int run_device_tests(void);
int run_eigen_tests(void);
int run_equation_tests(void);
int run_fat_link_tests(void);
int run_file_tests(void);
int run_flow_tests(void);
int run_gauge_tests(void);
int run_fixing_tests(void);
int run_forecast_tests(void);
int run_preconditioned_tests(void);
int run_grid_tests(void);
int run_halo_tests(void);
int run_krylov_tests(void);
int run_mobius_tests(void);
int run_multigrid_tests(void);
int run_nccl_tests(void);
int run_noise_tests(void);
int run_operator_tests(void);
int run_placement_tests(void);
int run_physics_tests(void);
int run_quark_tests(void);
int run_queued_tests(void);
int run_shared_basis_tests(void);
int run_simulated_tests(void);
int run_solver_tests(void);
int run_staggered_tests(void);
int run_symmetry_tests(void);
int run_tail_tests(void);
int run_warp_tests(void);

#endif
