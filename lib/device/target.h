/* The instruction sets that kernels are compiled for, and the storage precisions. */
#ifndef LIB_DEVICE_TARGET_H
#define LIB_DEVICE_TARGET_H

#include <stdbool.h>

/* CPU targets stand in order of width. */
enum target { TARGET_SCALAR, TARGET_NEON, TARGET_AVX2, TARGET_AVX512, TARGET_CUDA, TARGETS };

/* In order of falling accuracy. HALF is 16-bit fixed point with a scale per site, and single arithmetic. */
enum precision { DOUBLE, SINGLE, HALF, PRECISIONS };

enum { MAX_LANES = 16 };

const char *target_name(enum target target);

/* TARGETS if there is none of that name. */
enum target target_by_name(const char *name);

/* Sites to a vector in single precision. */
int target_lanes(enum target target);

bool target_runs_on_this_cpu(enum target target);

/* Whether this CPU runs the target's INTEGER_KERNELS. With AVX-512 they need VNNI, which Xeon Phi and Skylake
 * lack. */
bool target_multiplies_pairs(enum target target);

const char *precision_name(enum precision precision);

/* A kernel file defines one table per target and precision, named TABLE_TARGET_PRECISION
 * (lib/device/kernel.h). These declare a precision's tables and list them by target. */
#define DECLARE_KERNELS(table, precision)                                           \
    extern const struct table table##_scalar_##precision, table##_neon_##precision, \
        table##_avx2_##precision, table##_avx512_##precision, table##_cuda_##precision
#define KERNELS_BY_TARGET(table, precision)                                                \
    {                                                                                      \
        &table##_scalar_##precision, &table##_neon_##precision, &table##_avx2_##precision, \
            &table##_avx512_##precision, &table##_cuda_##precision                         \
    }

/* Defines `const struct TABLE *const name[TARGETS]`, for kernels that have double precision alone. */
#define DOUBLE_KERNEL_DIRECTORY(name, table) \
    DECLARE_KERNELS(table, double);          \
    static const struct table *const name[TARGETS] = KERNELS_BY_TARGET(table, double)

/* The same, for kernels that have half precision alone. */
#define HALF_KERNEL_DIRECTORY(name, table) \
    DECLARE_KERNELS(table, half);          \
    static const struct table *const name[TARGETS] = KERNELS_BY_TARGET(table, half)

/* The same as the next, for kernels that have no double precision. */
#define NARROW_KERNEL_DIRECTORY(name, table)                       \
    DECLARE_KERNELS(table, single);                                \
    DECLARE_KERNELS(table, half);                                  \
    static const struct table *const name[PRECISIONS][TARGETS] = { \
        [SINGLE] = KERNELS_BY_TARGET(table, single), [HALF] = KERNELS_BY_TARGET(table, half)}

/* Defines `const struct TABLE *const name[PRECISIONS][TARGETS]`. */
#define KERNEL_DIRECTORY(name, table)                              \
    DECLARE_KERNELS(table, double);                                \
    DECLARE_KERNELS(table, single);                                \
    DECLARE_KERNELS(table, half);                                  \
    static const struct table *const name[PRECISIONS][TARGETS] = { \
        KERNELS_BY_TARGET(table, double), KERNELS_BY_TARGET(table, single), KERNELS_BY_TARGET(table, half)}

#endif
