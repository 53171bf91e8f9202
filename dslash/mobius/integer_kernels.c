/* The hop with products in 16-bit integers, for targets that have them: see dslash/wilson/integer/. */
#include "dslash/mobius/hop_kernels.h"
#include "lib/device/kernel.h"

#if HAS_PAIRS
#define INTEGER_HOP
#include "dslash/mobius/hop_body.h"

INLINE void mobius_integer_hop_item(const struct mobius_args *a, struct work work)
{
    hop_in_scope(a, work, (struct scope){.ghosts = true, .rare_cases = false});
}

KERNEL(mobius_integer_hop, mobius_integer_hop_item, struct mobius_args, SUM_OUT_X + 2)
KERNEL_TABLE(mobius_integer_kernels) = {ENTRY(mobius_integer_hop)};
#else
KERNEL_TABLE(mobius_integer_kernels) = {{NULL, 0}};
#endif
