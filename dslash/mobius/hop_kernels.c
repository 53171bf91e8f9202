#include "dslash/mobius/hop_kernels.h"

#include "dslash/mobius/hop_body.h"

INLINE void mobius_hop_item(const struct mobius_args *a, struct work work)
{
    hop_in_scope(a, work, (struct scope){.ghosts = true, .rare_cases = true});
}

KERNEL(mobius_hop, mobius_hop_item, struct mobius_args, SUM_OUT_X + 2)

#if defined(GPU_LAYOUT) && STORAGE_BITS < 64
template <bool GHOSTS> INLINE void lean_hop_item(const struct mobius_args *a, struct work work)
{
    hop_in_scope(a, work, {.ghosts = GHOSTS, .rare_cases = false});
}

KERNEL(mobius_hop_interior, lean_hop_item<false>, struct mobius_args, SUM_OUT_X + 2)
KERNEL(mobius_hop_boundary, lean_hop_item<true>, struct mobius_args, SUM_OUT_X + 2)
KERNEL_TABLE(mobius_kernels) = {
    .hop = ENTRY(mobius_hop),
    .lean = {.interior = ENTRY(mobius_hop_interior), .boundary = ENTRY(mobius_hop_boundary)}};
#else
KERNEL_TABLE(mobius_kernels) = {.hop = ENTRY(mobius_hop)};
#endif
