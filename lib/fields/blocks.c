#include "lib/fields/blocks.h"

#include "lib/fields/block_kernels.h"

NARROW_KERNEL_DIRECTORY(directory, block_kernels);

static const struct block_kernels *kernels_for(const struct field *field)
{
    return directory[field->precision][field_target(field)];
}

static void regroup(const struct kernel *kernel, const struct field *on_blocks, const struct field *whole,
                    const struct blocks *blocks, bool cuts_links, const struct columns *columns)
{
    FOR_EACH_PARITY(parity, &on_blocks->space) {
        struct regroup_args args = {.blocks = view_of(on_blocks, parity),
                                    .whole = view_of(whole, parity),
                                    .words = on_blocks->words,
                                    .place = blocks->place[parity],
                                    .cuts = cuts_links ? blocks->layout->cuts[parity] : NULL};
        field_launch(on_blocks, kernel, &args.launch, columns, NULL);
        field_count_work(on_blocks, columns, 0, 2 * column_bytes(on_blocks));
    }
}

void field_to_blocks(struct field *on_blocks, const struct field *whole, const struct blocks *blocks,
                     const struct columns *columns)
{
    regroup(&kernels_for(whole)->to_blocks, on_blocks, whole, blocks, false, columns);
}

void field_from_blocks(struct field *whole, const struct field *on_blocks, const struct blocks *blocks,
                       const struct columns *columns)
{
    regroup(&kernels_for(whole)->from_blocks, on_blocks, whole, blocks, false, columns);
}

struct field field_on_blocks(struct pool *pool, const struct field *whole, const struct blocks *blocks,
                             bool cuts_links)
{
    const struct columns all = first_columns(field_columns(whole));
    struct space space = whole->space;
    space.layout = blocks->layout;
    const struct field copy = field_of_words(pool, space, whole->precision, whole->words, all.count);
    if (whole->words)
        regroup(&kernels_for(whole)->to_blocks, &copy, whole, blocks, cuts_links, &all);
    return copy;
}
