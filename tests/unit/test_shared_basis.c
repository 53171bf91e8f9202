/* The products of a shared basis, against plain sums. */
#include "lib/fields/algebra.h"
#include "lib/fields/bases/shared_basis.h"
#include "tests/unit/plain_staggered.h"

#include <stdlib.h>

enum { LENGTH = 31, HEAD = 11, FIRST = 2, COUNT = LENGTH - FIRST, KEPT = 26, WIDTH = 7 };

/* The largest error of a number of `found`, which is freed. */
static double combination_error(double complex *found, double complex *const *vectors,
                                const double complex *weights, int numbers)
{
    double largest = 0;
    for (int n = 0; n < numbers; n++) {
        for (int i = 0; i < COUNT; i++)
            found[n] -= weights[i] * vectors[FIRST + i][n];
        largest = cabs(found[n]) <= largest ? largest : cabs(found[n]);
    }
    free(found);
    return largest;
}

static void check_shared_basis(struct rig *rig, struct space space, enum precision precision)
{
    const double accuracy = precision == DOUBLE ? 1e-13 : 2e-5;
    const int numbers = rig->domain.geometry.volume * space.record;
    const struct columns listed = {.count = 5, .index = {6, 0, 2, 3, 5}}, all = first_columns(WIDTH);
    const struct shared_basis head = shared_basis_create(&rig->pool, space, precision, HEAD);
    const struct shared_basis basis = shared_basis_extended(&rig->pool, &head, LENGTH);
    const struct basis_room room = basis_room_create(&rig->pool, &basis, WIDTH, true);
    const struct vector_range range = {.basis = &basis, .first = FIRST, .count = COUNT};
    struct field w = field_create(&rig->pool, space, precision, WIDTH);
    double complex *vectors[LENGTH], small[KEPT][COUNT];
    for (int first = 0; first < LENGTH; first += WIDTH) {
        const struct columns some = first_columns(LENGTH - first < WIDTH ? LENGTH - first : WIDTH);
        field_fresh_noise(&w, first, &all);
        shared_basis_put(&basis, first, &w, &some);
        FOR_EACH_COLUMN(c, &some)
            vectors[first + c] = local_numbers(&w, c);
    }

    bool is_right = true;
    field_fresh_noise(&w, LENGTH, &all);
    shared_basis_project(*small, range, &w, &listed, &room);
    for (int slot = 0; slot < listed.count; slot++) {
        double complex *column = local_numbers(&w, listed.index[slot]);
        for (int i = 0; i < COUNT; i++) {
            const double complex product = local_product(vectors[FIRST + i], column, numbers);
            is_right &= cabs(small[slot][i] - product) < accuracy * sqrt(numbers);
            is_right &= product != 0 && cabs(product) < 4 * sqrt(numbers); /* each noise is another */
        }
        free(column);
    }
    assert_true(is_right);

    for (int j = 0; j < KEPT; j++)
        for (int i = 0; i < COUNT; i++)
            small[j][i] = cexp(I * (i * i + 3 * j * i + j));
    shared_basis_combine(&w, range, *small, &listed, &room);
    for (int slot = 0; slot < listed.count; slot++)
        is_right &= combination_error(local_numbers(&w, listed.index[slot]), vectors, small[slot], numbers) <
                    accuracy;
    shared_basis_rotate(range, *small, KEPT, &room);
    for (int j = 0; j < KEPT; j++) {
        shared_basis_get(&w, &basis, FIRST + j, &(struct columns){.count = 1, .index = {4}});
        is_right &= combination_error(local_numbers(&w, 4), vectors, small[j], numbers) < accuracy;
    }
    assert_true(is_right);
    for (int n = 0; n < LENGTH; n++)
        free(vectors[n]);
}

static void a_shared_basis_gives_the_plain_products_of_matrices(void **state)
{
    (void)state;
    if (world_size > 1)
        skip();
    FOR_EACH_TARGET(target)
    {
        struct rig rig;
        const struct grid_request request = shared_along_t(4, 4, 4, strcmp(target, "cuda") ? 12 : 6);
        assert_true(rig_open(&rig, target, &request));
        for (enum precision precision = DOUBLE; precision <= SINGLE; precision++) {
            set_case("%s, %s precision", target, precision_name(precision));
            check_shared_basis(&rig, space_on(colour_vector_space(&rig.layout), ODD_SITES), precision);
            check_shared_basis(&rig, spinor_space(&rig.layout), precision);
        }
        rig_close(&rig);
    }
}

int run_shared_basis_tests(void)
{
    const struct CMUnitTest shared_basis[] = {
        cmocka_unit_test(a_shared_basis_gives_the_plain_products_of_matrices),
    };
    return cmocka_run_group_tests(shared_basis, NULL, NULL);
}
