#include "io/hdf5/hdf5_layout.h"

enum { MOST_AXES = H5S_MAX_RANK, MOST_NESTING = 2 };

struct layout {
    int axes, own_axes; /* with those of its elements, and without */
    hsize_t shape[(1 + MOST_NESTING) * MOST_AXES];
    struct encoding encoding; /* of no bytes, unless the numbers are complex */
};

static struct encoding encoding_of(struct h5_file *h5, hid_t number)
{
    const int bytes = H5Tget_size(number) == 8 ? 4 : 8;
    for (int big = 0; big < 2; big++) {
        const hid_t real =
            bytes == 8 ? (big ? H5T_IEEE_F64BE : H5T_IEEE_F64LE) : (big ? H5T_IEEE_F32BE : H5T_IEEE_F32LE);
        const hid_t pair = h5_kept(h5, H5Tcreate(H5T_COMPOUND, 2 * (size_t)bytes));
        h5_checked(h5, H5Tinsert(pair, "r", 0, real));
        h5_checked(h5, H5Tinsert(pair, "i", bytes, real));
        if (H5Tequal(number, pair) > 0)
            return (struct encoding){.bytes = bytes, .big_endian = big};
    }
    return (struct encoding){0};
}

static struct layout layout_of(hid_t dataset, struct status *status)
{
    struct h5_file handles = {.status = status, .access = READING};
    struct layout layout = {0};
    hid_t type = h5_kept(&handles, H5Dget_type(dataset));
    const int rank = H5Sget_simple_extent_dims(h5_kept(&handles, H5Dget_space(dataset)), layout.shape, NULL);
    layout.axes = layout.own_axes = rank > 0 ? rank : 0;
    for (int depth = 0; depth < MOST_NESTING && H5Tget_class(type) == H5T_ARRAY; depth++) {
        const int axes = H5Tget_array_dims2(type, layout.shape + layout.axes);
        layout.axes += axes > 0 ? axes : 0;
        type = h5_kept(&handles, H5Tget_super(type));
    }
    layout.encoding = encoding_of(&handles, type);
    h5_release(&handles);
    return layout;
}

/* Nested arrays of big-endian numbers are Qlua's, whose sites run the other way, with t fastest. */
static bool is_like_qlua(const struct layout *layout)
{
    return layout->axes > layout->own_axes && layout->encoding.big_endian;
}

/* The axes of a site are the last of 4, 4, 3, 3. */
struct site_shape {
    int axes;
    const char *whole; /* for messages */
};

static struct site_shape shape_of_field(const struct field_file *input)
{
    static const struct site_shape of_links = {.axes = 3, .whole = "(t, z, y, x, 4, 3, 3)"};
    static const struct site_shape of_quarks[QUARK_KINDS] = {
        [OF_SPINORS] = {.axes = 4, .whole = "(t, z, y, x, 4, 4, 3, 3)"},
        [OF_COLOUR_VECTORS] = {.axes = 2, .whole = "(t, z, y, x, 3, 3)"}};
    return input->is_propagator ? of_quarks[input->quarks] : of_links;
}

static bool is_field(const struct layout *layout, const struct field_file *input)
{
    static const hsize_t of_spinors[] = {4, 4, 3, 3};
    const int axes = shape_of_field(input).axes;
    return layout->encoding.bytes && !is_like_qlua(layout) && layout->own_axes >= 4 &&
           layout->axes == 4 + axes &&
           !memcmp(layout->shape + 4, of_spinors + 4 - axes, axes * sizeof(hsize_t));
}

/* Adds an item to a list with commas, as far as there is room. */
static void append(char *list, size_t size, const char *item)
{
    const size_t length = strlen(list);
    snprintf(list + length, size - length, "%s%s", length ? ", " : "", item);
}

int take_hdf5_layout(struct field_header *header, hid_t dataset, const char *name,
                     const struct field_file *input, struct status *status)
{
    const struct layout layout = layout_of(dataset, status);
    if (is_field(&layout, input)) {
        header->encoding = layout.encoding;
        for (int mu = 0; mu < 4; mu++)
            header->lattice[mu] = layout.shape[3 - mu] > MAX_EXTENT ? -1 : (int)layout.shape[3 - mu];
        return status->code;
    }
    char shape[128] = "", extent[24];
    for (int n = 0; n < layout.axes; n++) {
        snprintf(extent, sizeof extent, "%llu", (unsigned long long)layout.shape[n]);
        append(shape, sizeof shape, extent);
    }
    return status_fail(
        status, BAD_INPUT,
        "its dataset \"%s\" is not little-endian complex numbers of shape %s, nor a plain array "
        "of big-endian ones: it has the shape (%s)%s",
        name, shape_of_field(input).whole, shape,
        !layout.encoding.bytes  ? ", and its numbers are not complex"
        : is_like_qlua(&layout) ? ", in big-endian nested arrays as Qlua writes them"
                                : "");
}

struct search {
    struct field_header *header;
    const struct field_file *input;
    int fields;
    char field_names[256], other_names[256];
};

static herr_t visit(hid_t root, const char *name, const H5L_info_t *link, void *state)
{
    struct search *search = state;
    const hid_t dataset = link->type == H5L_TYPE_HARD ? H5Dopen2(root, name, H5P_DEFAULT) : -1;
    if (dataset < 0)
        return 0; /* such as a group */
    const struct layout layout = layout_of(dataset, &(struct status){0});
    if (is_field(&layout, search->input)) {
        search->fields++;
        append(search->field_names, sizeof search->field_names, name);
        snprintf(search->header->dataset, sizeof search->header->dataset, "%s", name);
    } else {
        append(search->other_names, sizeof search->other_names, name);
    }
    return H5Dclose(dataset);
}

int find_only_hdf5_field(struct field_header *header, hid_t file, const char *missing,
                         const struct field_file *input, struct status *status)
{
    struct search search = {.header = header, .input = input};
    if (H5Lvisit(file, H5_INDEX_NAME, H5_ITER_INC, visit, &search) < 0)
        status_fail(status, BAD_INPUT, "it has no dataset \"%s\", and its contents cannot be listed",
                    missing);
    else if (search.fields > 1)
        status_fail(status, BAD_INPUT, "it has no dataset \"%s\", so one of its %d fields must be named: %s",
                    missing, search.fields, search.field_names);
    else if (!search.fields)
        status_fail(status, BAD_INPUT,
                    "it has no dataset \"%s\", nor any other with complex numbers of shape %s%s%s", missing,
                    shape_of_field(input).whole, *search.other_names ? "; it holds " : "",
                    search.other_names);
    return status->code;
}
