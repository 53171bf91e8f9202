/* The hop with products in 16-bit integers, for targets that have them: see dslash/wilson/integer/. */
#include "dslash/wilson/hop_kernels.h"
#include "lib/device/kernel.h"

#if HAS_PAIRS
#define INTEGER_HOP
#include "dslash/wilson/hop_body.h"

INLINE void integer_hop_item(const struct hop_args *a, struct work work)
{
    hop_columns(a, work, (struct scope){.ghosts = true, .rare_cases = false}, true);
}

KERNEL(integer_hop, integer_hop_item, struct hop_args, SUM_OUT_X + 2)
KERNEL_TABLE(integer_hop_kernels) = {ENTRY(integer_hop)};
#else
KERNEL_TABLE(integer_hop_kernels) = {{NULL, 0}};
#endif
