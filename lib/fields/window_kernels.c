#include "lib/fields/window_kernels.h"

#include "lib/fields/quark_kernel.h"

INLINE void list_places_item(const struct place_args *a, struct work work)
{
    for (int place = work.item * LANES; place < (work.item + 1) * LANES; place++)
        a->place[a->site[place]] = 2 * place + a->parity;
}

INLINE void copy_site(const struct window_args *a, struct work work, int record, bool to_field)
{
    const int entry = a->place[a->first_site + work.item], place = entry / 2;
    const struct view field = entry % 2 ? a->field[1] : a->field[0];
    for (int column = work.first_slot; column < work.end_slot; column++) {
        double *numbers = &a->numbers[((size_t)work.item * a->launch.columns.count + column) * record].re;
        UNROLL
        for (int w = 0; w < 2 * record; w++) {
            scalar *word = word_at(field, place, column, 2 * record, w);
            if (to_field)
                *word = numbers[w];
            else
                numbers[w] = *word;
        }
    }
}

INLINE void fill_window_item(const struct window_args *a, struct work work, int record)
{
    copy_site(a, work, record, false);
}

INLINE void apply_window_item(const struct window_args *a, struct work work, int record)
{
    copy_site(a, work, record, true);
}

KERNEL(list_places, list_places_item, struct place_args, 0)
QUARK_KERNEL(fill_window, fill_window_item, struct window_args, 0)
QUARK_KERNEL(apply_window, apply_window_item, struct window_args, 0)
KERNEL_TABLE(window_kernels) = {.list_places = ENTRY(list_places),
                                .fill = QUARK_ENTRIES(fill_window),
                                .apply = QUARK_ENTRIES(apply_window)};
