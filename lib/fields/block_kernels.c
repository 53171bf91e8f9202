#include "lib/fields/block_kernels.h"

#include "lib/device/kernel.h"

INLINE void copy_record(struct view to, int to_place, struct view from, int from_place, int column, int words)
{
#ifdef GPU_LAYOUT
    const int in_chunks = words - words % CHUNK_WORDS;
    UNROLL
    for (int w = 0; w < in_chunks; w += CHUNK_WORDS)
        *(chunk *)word_at(to, to_place, column, words, w) =
            *(const chunk *)word_at(from, from_place, column, words, w);
#else
    const int in_chunks = 0;
#endif
    UNROLL
    for (int w = in_chunks; w < words; w++)
        *word_at(to, to_place, column, words, w) = *word_at(from, from_place, column, words, w);
}

INLINE void regroup(const struct regroup_args *a, struct work work, int words, bool to_blocks)
{
    for (int slot = work.first_slot; slot < work.end_slot; slot++) {
        const int column = a->launch.columns.index[slot];
        const bool cut = a->cuts && a->cuts[work.item] >> column & 1;
        for (int own = work.item * LANES; own < (work.item + 1) * LANES; own++) {
            const int place = a->place[own];
            if (to_blocks && (place < 0 || cut))
                for (int w = 0; w < words; w++)
                    *word_at(a->blocks, own, column, words, w) = 0;
            if (place < 0 || cut)
                continue;
            if (to_blocks)
                copy_record(a->blocks, own, a->whole, place, column, words);
            else
                copy_record(a->whole, place, a->blocks, own, column, words);
        }
    }
}

INLINE void to_blocks_item(const struct regroup_args *a, struct work work)
{
    if (a->words == WORDS_OF(SPINOR))
        regroup(a, work, WORDS_OF(SPINOR), true);
    else
        regroup(a, work, a->words, true);
}

INLINE void from_blocks_item(const struct regroup_args *a, struct work work)
{
    regroup(a, work, WORDS_OF(SPINOR), false);
}

KERNEL(to_blocks, to_blocks_item, struct regroup_args, 0)
KERNEL(from_blocks, from_blocks_item, struct regroup_args, 0)
KERNEL_TABLE(block_kernels) = {ENTRY(to_blocks), ENTRY(from_blocks)};
