#include "dslash/wilson/stored.h"

KERNEL_DIRECTORY(directory, hop_kernels);

void wilson_allocate(struct wilson *wilson, struct pool *pool)
{
    const enum precision precision = wilson->fermion.precision;
    const int two_row_words = precision == HALF ? TWO_ROWS : 2 * TWO_ROWS; /* they need no unit */
    const int link_words = wilson->two_rows ? two_row_words : record_words(precision, LINK);
    const int block_words = wilson->has_clover ? record_words(precision, CLOVER_BLOCK) : 0;
    struct space links = wilson->fermion.space, blocks = wilson->fermion.space;
    links.record = wilson->two_rows ? TWO_ROWS : LINK;
    blocks.record = CLOVER_BLOCK;

    wilson->fermion.link_reals = 2 * links.record;
    wilson->links = field_of_words(pool, links, precision, link_words, DIRECTIONS);
    wilson->blocks = field_of_words(pool, blocks, precision, block_words, 2);
    wilson->inverse_blocks = field_of_words(pool, blocks, precision, block_words, 2);
}

const struct hop_kernels *wilson_kernels(const struct wilson *wilson)
{
    return directory[wilson->fermion.precision][wilson->fermion.domain->device.target];
}

bool wilson_multiplies_pairs(const struct wilson *wilson)
{
    return wilson->fermion.precision == HALF && wilson->two_rows &&
           target_multiplies_pairs(wilson->fermion.domain->device.target);
}

struct link_field wilson_links(const struct wilson *wilson, int parity)
{
    struct link_field links = {.view = view_of(&wilson->links, parity), .two_rows = wilson->two_rows};
    for (int mu = 0; mu < 4; mu++) {
        links.size[mu] = wilson->action.hopping[mu] / 2;
        links.inverse_size[mu] = 1 / links.size[mu];
    }
    return links;
}
