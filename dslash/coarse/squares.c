#include "dslash/coarse/squares.h"

#include "dslash/coarse/square_kernels.h"

NARROW_KERNEL_DIRECTORY(directory, square_kernels);

static const struct square_kernels *kernels_for(const struct field *field)
{
    return directory[SINGLE][field_target(field)];
}

/* A kernel, and the columns that it runs on: see struct square_args. */
struct pass {
    const struct kernel *kernel;
    int width, sets, row;
};

static void run(struct pass pass, int parity, struct field *to, const struct field *from)
{
    struct square_args args = {.launch = {.count = field_items(to), .columns = first_columns(pass.width)},
                               .from = view_of(from, parity),
                               .to = view_of(to, parity),
                               .sites = to->space.layout->geometry.volume / 2,
                               .spinors = to->space.site_records,
                               .row = pass.row};
    device_launch(field_device(to), pass.kernel, &args.launch,
                  &(struct launch_options){.precision = SINGLE, .sets = pass.sets});
}

void squares_set_unit_columns(struct field *field, int first)
{
    const struct pass pass = {.kernel = &kernels_for(field)->unit_columns, .width = SPINOR, .row = first};
    FOR_EACH_PARITY(parity, &field->space)
        run(pass, parity, field, NULL);
}

/* A launch for each pivot, from one field to the other. Their number is even, so the last fills `matrices`.
 */
static void take_all_pivots(struct pass pass, int parity, struct field *matrices, struct field *room)
{
    struct field *fields[2] = {matrices, room};
    for (pass.row = 0; pass.row < pass.width * pass.sets; pass.row++)
        run(pass, parity, fields[(pass.row + 1) % 2], fields[pass.row % 2]);
}

void squares_invert(struct field *matrices, struct field *room)
{
    const struct pass pivot = {
        .kernel = &kernels_for(matrices)->eliminate, .width = SPINOR, .sets = matrices->space.site_records};
    FOR_EACH_PARITY(parity, &matrices->space)
        take_all_pivots(pivot, parity, matrices, room);
}

void squares_orthonormal_factor(struct field *grams, struct field *room)
{
    const struct square_kernels *kernels = kernels_for(grams);
    const int spinors = grams->space.site_records;
    const struct pass lift = {.kernel = &kernels->lift_diagonal, .width = CHIRAL_ROWS, .sets = spinors};
    const struct pass pivot = {.kernel = &kernels->cholesky, .width = CHIRAL_ROWS, .sets = spinors};
    FOR_EACH_PARITY(parity, &grams->space) {
        run(lift, parity, grams, grams);
        take_all_pivots(pivot, parity, grams, room);
    }
}
