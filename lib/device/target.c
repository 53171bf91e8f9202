#include "lib/device/target.h"

#include <string.h>

static const struct {
    const char *name;
    int lanes;
} targets[TARGETS] = {
    [TARGET_SCALAR] = {.name = "scalar", .lanes = 1}, [TARGET_NEON] = {.name = "neon", .lanes = 4},
    [TARGET_AVX2] = {.name = "avx2", .lanes = 8},     [TARGET_AVX512] = {.name = "avx512", .lanes = 16},
    [TARGET_CUDA] = {.name = "cuda", .lanes = 1},
};

const char *target_name(enum target target)
{
    return targets[target].name;
}

enum target target_by_name(const char *name)
{
    enum target target = TARGET_SCALAR;
    while (target < TARGETS && strcmp(name, targets[target].name) != 0)
        target++;
    return target;
}

int target_lanes(enum target target)
{
    return targets[target].lanes;
}

bool target_runs_on_this_cpu(enum target target)
{
#ifdef __x86_64__
    const bool avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
    if (target == TARGET_AVX2)
        return avx2;
    if (target == TARGET_AVX512)
        return avx2 && (EMULATE_AVX512 || __builtin_cpu_supports("avx512f"));
#elif defined(__aarch64__)
    if (target == TARGET_NEON)
        return true;
#endif
    return target == TARGET_SCALAR;
}

bool target_multiplies_pairs(enum target target)
{
#ifdef __x86_64__
    if (target == TARGET_AVX512 && !EMULATE_AVX512)
        return __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq") &&
               __builtin_cpu_supports("avx512vnni");
#endif
    return target == TARGET_AVX2 || target == TARGET_AVX512;
}

const char *precision_name(enum precision precision)
{
    static const char *const names[PRECISIONS] = {[DOUBLE] = "double", [SINGLE] = "single", [HALF] = "half"};
    return names[precision];
}
