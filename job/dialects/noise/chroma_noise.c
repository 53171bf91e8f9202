#include "job/dialects/noise/chroma_noise.h"

#include "job/dialects/chroma_blockers.h"
#include "job/dialects/chroma_tags.h"
#include "lib/base/text.h"

#include <limits.h>

enum { DEFAULT_SEED = 11, SEED_DIGITS = 4, SEED_DIGIT_BITS = 12 };

/* Its digits come lowest first. */
uint64_t read_chroma_seed(const struct xml_input *in, const xmlNode *seed)
{
    if (!seed)
        return DEFAULT_SEED;
    uint64_t state = 0;
    int count = 0;
    for (xmlNode *elem = xmlFirstElementChild((xmlNode *)seed); elem; elem = xmlNextElementSibling(elem)) {
        int digit = 0;
        xml_mark_read(elem);
        xml_ints(in, elem, &digit, 1, 0, INT_MAX);
        if (count < SEED_DIGITS)
            state += (uint64_t)digit << (SEED_DIGIT_BITS * count);
        count++;
    }
    if (count != SEED_DIGITS)
        xml_fail(in, seed, "<Seed> needs four <elem>");
    return state;
}

/* A bit for each number of a list, which are below `limit`. */
static int read_set(const struct xml_input *in, const xmlNode *list, int limit)
{
    int values[4] = {0}, count = limit, bits = 0;
    while (count > 1 && !parse_ints(xml_text(in, list), values, count))
        count--;
    xml_ints(in, list, values, count, 0, limit - 1);
    for (int n = 0; n < count && !in->status->code; n++)
        bits |= 1 << values[n];
    return bits;
}

/* Three numbers from `least` on, for the directions of a slice. That of the decay gets `least`. */
static void read_within_slice(const struct xml_input *in, const xmlNode *node, int decay, int least, int x[4])
{
    int values[3] = {least, least, least};
    xml_ints(in, node, values, 3, least, MAX_EXTENT);
    x[decay] = least;
    for (int axis = 0; axis < 3; axis++)
        x[axis < decay ? axis : axis + 1] = values[axis];
}

static void read_spatial_mask(const struct xml_input *in, const xmlNode *group, struct source *source)
{
    struct chroma_noise *noise = &source->chroma;
    const xmlNode *size = xml_required(in, group, "spatial_mask_size"),
                  *list = xml_required(in, group, "spatial_mask");
    read_within_slice(in, size, source->direction, 1, noise->period);
    if (box_volume(noise->period) > MAX_MASK_SITES)
        chroma_unsupported(in, size,
                           xml_string(in, "a <spatial_mask_size> of more than %d sites", MAX_MASK_SITES));
    bool keeps_any = false;
    for (const xmlNode *elem = chroma_next_elem(in, list, NULL); elem;
         elem = chroma_next_elem(in, list, elem)) {
        int x[4];
        xml_mark_read(elem);
        read_within_slice(in, elem, source->direction, 0, x);
        for (int mu = 0; mu < 4; mu++)
            if (x[mu] >= noise->period[mu])
                xml_fail(in, elem, "the site %s is beyond <spatial_mask_size>", xml_text(in, elem));
        if (in->status->code)
            return;
        const int site = (int)box_index(noise->period, x);
        noise->mask[site / 32] |= (int)(1U << site % 32);
        keeps_any = true;
    }
    if (!keeps_any)
        xml_fail(in, group, "<spatial_mask> needs an <elem>");
}

void read_chroma_noise(const struct xml_input *in, const xmlNode *group, struct source *source)
{
    struct chroma_noise *noise = &source->chroma;
    const xmlNode *seed = xml_required(in, xml_required(in, group, "ran_seed"), "Seed");
    noise->seed = read_chroma_seed(in, seed);
    if (noise->seed % (1ULL << 47) == 0)
        xml_fail(in, seed, "a seed of zero makes the generator return nothing but zero");
    if (source->profile != ZN_NOISE)
        return;
    xml_ints(in, xml_required(in, group, "N"), &noise->roots, 1, 1, INT_MAX);
    noise->colours = read_set(in, xml_required(in, group, "color_mask"), 3);
    noise->spins = read_set(in, xml_required(in, group, "spin_mask"), 4);
    read_spatial_mask(in, group, source);
}
