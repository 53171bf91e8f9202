/* Spellings that let one source serve as C for a CPU and as CUDA C++ for a GPU. */
#ifndef LIB_BASE_PORTABLE_H
#define LIB_BASE_PORTABLE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __CUDACC__
#define INLINE static __device__ __forceinline__
#define UNROLL _Pragma("unroll")
#elif defined(INSTRUMENTED) /* instrumented code that is also unrolled takes minutes to compile */
#define INLINE static inline
#define UNROLL
#else
#define INLINE static inline __attribute__((always_inline))
#ifdef __clang__
#define UNROLL _Pragma("clang loop unroll(full)")
#else
#define UNROLL _Pragma("GCC unroll 40")
#endif
#endif

/* For a short loop with a long body. */
#if defined(__CUDACC__) || defined(__clang__)
#define NO_UNROLL _Pragma("unroll 1")
#else
#define NO_UNROLL _Pragma("GCC unroll 1")
#endif

#define COUNT_OF(array) ((int)(sizeof(array) / sizeof((array)[0])))

#endif
