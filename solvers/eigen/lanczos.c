#include "solvers/eigen/lanczos.h"

#include <float.h>
#include <string.h>

/* Two passes are the rule. Each further one recovers seven digits of a block that has lost its rank. */
enum { MAX_PASSES = 10 };

/* A Gram matrix tells nothing of directions whose squares are below this share of its trace. */
#define GRAM_RESOLUTION 1e-14

void lanczos_create(struct lanczos *lanczos, struct pool *pool, struct comm *comm,
                    const struct shared_basis *head, int length, int block)
{
    const size_t column_of_matrix = length * sizeof(double complex);
    *lanczos = (struct lanczos){.basis = shared_basis_extended(pool, head, length),
                                .block = block,
                                .h = pool_take(pool, HOST_MEMORY, length * column_of_matrix),
                                .gains = pool_take(pool, HOST_MEMORY, length * sizeof(double)),
                                .residuals = pool_take(pool, HOST_MEMORY, length * sizeof(double)),
                                .ritz = pool_take(pool, HOST_MEMORY, length * column_of_matrix),
                                .products = pool_take(pool, HOST_MEMORY, block * column_of_matrix),
                                .weights = pool_take(pool, HOST_MEMORY, block * column_of_matrix),
                                .lapack = lapack_create(pool, comm, length)};
    lanczos->room = basis_room_create(pool, &lanczos->basis, block, true);
    for (int n = 0; n < 2; n++)
        lanczos->work[n] = field_like(pool, &head->head, block);
}

static double complex *column_of_h(const struct lanczos *lanczos, int column)
{
    return lanczos->h + (size_t)column * lanczos->basis.length;
}

/* Of about unit length. The survey has the draw 0. */
static void draw_noise(struct lanczos *lanczos, const struct columns *columns)
{
    const struct comm *comm = lanczos->lapack.comm;
    struct field *w = &lanczos->work[0];
    double complex factor[MAX_COLUMNS];
    FOR_EACH_COLUMN(c, columns)
        factor[c] = sqrt(1.5 / (double)dimension_of(&w->space));
    field_fresh_noise(w, (uint64_t)++lanczos->state.draws * comm->size + comm->rank, columns);
    field_combine(&(struct combination){.out = w, .a = factor, .x = w}, columns);
}

/* ---- Orthonormalisation ----
 *
 * The block W in work[0] is to stand behind the vectors V. A pass finds C = V^+ W and W^+ W in one global
 * sum. The Gram matrix of W - V C is then W^+ W - C^+ C = U S^2 U^+, and W becomes (W - V C) U / S. All
 * through,
 *
 *   the first W = V (the new columns of H) + W R */

struct pass {
    struct vector_range range; /* some of V, and then W */
    int others;                /* those of V */
    double complex u[MAX_COLUMNS * MAX_COLUMNS];
    double s[MAX_COLUMNS];
    double mean_square; /* of the columns of W */
};

static int measure_block(struct lanczos *lanczos, struct pass *pass)
{
    const int block = lanczos->block, rows = pass->range.count;
    const struct columns all = first_columns(block);
    shared_basis_put(&lanczos->basis, pass->range.first + pass->others, &lanczos->work[0], &all);
    shared_basis_project(lanczos->products, pass->range, &lanczos->work[0], &all, &lanczos->room);
    comm_sum(lanczos->lapack.comm, (double *)lanczos->products, 2 * rows * block);

    double trace = 0;
    for (int b = 0; b < block; b++) {
        const double complex *of_b = lanczos->products + (size_t)b * rows;
        trace += creal(of_b[pass->others + b]);
        for (int a = 0; a <= b; a++) {
            const double complex *of_a = lanczos->products + (size_t)a * rows;
            double complex entry = of_b[pass->others + a];
            for (int i = 0; i < pass->others; i++)
                entry -= conj(of_a[i]) * of_b[i];
            pass->u[b * block + a] = entry;
        }
    }
    const int code = diagonalise(&lanczos->lapack, block, pass->u, pass->s);
    for (int b = 0; b < block; b++)
        pass->s[b] = sqrt(fmax(pass->s[b], fmax(GRAM_RESOLUTION * trace, DBL_MIN)));
    pass->mean_square = trace / block;
    return code;
}

/* W = (W - V C) U / S */
static void renew_block(struct lanczos *lanczos, const struct pass *pass)
{
    const int block = lanczos->block, rows = pass->range.count;
    const struct columns all = first_columns(block);
    memset(lanczos->weights, 0, sizeof *lanczos->weights * rows * block);
    for (int b = 0; b < block; b++) {
        double complex *weights = lanczos->weights + (size_t)b * rows;
        for (int a = 0; a < block; a++) {
            const double complex factor = pass->u[b * block + a] / pass->s[b];
            weights[pass->others + a] = factor;
            for (int i = 0; i < pass->others; i++)
                weights[i] -= lanczos->products[(size_t)a * rows + i] * factor;
        }
    }
    shared_basis_combine(&lanczos->work[0], pass->range, lanczos->weights, &all, &lanczos->room);
}

/* H += C R in the columns of the block before W, which is the end of V. */
static void add_to_h(struct lanczos *lanczos, const struct pass *pass)
{
    const int block = lanczos->block, first = pass->range.first;
    for (int b = 0; b < block; b++) {
        double complex *column = column_of_h(lanczos, first + pass->others - block + b) + first;
        for (int a = 0; a < block; a++)
            for (int i = 0; i < pass->others; i++)
                column[i] += lanczos->products[(size_t)a * pass->range.count + i] * lanczos->r[b * block + a];
    }
}

/* R = S U^+ R */
static void renew_r(struct lanczos *lanczos, const struct pass *pass)
{
    const int block = lanczos->block;
    for (int b = 0; b < block; b++) {
        double complex *column = lanczos->r + (size_t)b * block, renewed[MAX_COLUMNS] = {0};
        for (int a = 0; a < block; a++)
            for (int k = 0; k < block; k++)
                renewed[a] += pass->s[a] * conj(pass->u[a * block + k]) * column[k];
        memcpy(column, renewed, block * sizeof *column);
    }
}

/* Where the Krylov space has run out, a column is mere rounding and its row of R says so. */
static struct columns lost_columns(const struct lanczos *lanczos, const struct pass *pass)
{
    const struct filter *filter = &lanczos->state.filter;
    const double rounding = 16 * DBL_EPSILON * filter_gain(filter, filter->bottom);
    struct columns lost = {0};
    for (int a = 0; a < lanczos->block; a++) {
        double largest = 0;
        for (int b = 0; b < lanczos->block; b++)
            largest = fmax(largest, cabs(lanczos->r[b * lanczos->block + a]));
        const bool has_shrunk = pass->s[a] * pass->s[a] < 1e-6 * pass->mean_square || pass->mean_square == 0;
        if (largest < rounding && has_shrunk)
            columns_add(&lost, a);
    }
    return lost;
}

/* Puts W at `place`. The first pass leaves out the vectors before `coupled`. */
static int orthonormalise(struct lanczos *lanczos, int coupled, int place, bool extends_h)
{
    const int block = lanczos->block;
    const struct columns all = first_columns(block);
    struct status *status = lanczos->lapack.comm->status;
    for (int n = 0; n < block * block; n++)
        lanczos->r[n] = n % (block + 1) == 0;
    for (int number = 0; number < MAX_PASSES; number++) {
        const int first = number == 0 ? coupled : 0;
        struct pass pass = {.range = {&lanczos->basis, .first = first, .count = place - first + block},
                            .others = place - first};
        if (measure_block(lanczos, &pass))
            return status->code;
        renew_block(lanczos, &pass);
        if (extends_h)
            add_to_h(lanczos, &pass);
        renew_r(lanczos, &pass);

        const bool has_lost_no_digit = pass.s[0] * pass.s[0] > 0.25 * pass.mean_square;
        if (number > 0 && has_lost_no_digit && pass.mean_square > 0) {
            shared_basis_put(&lanczos->basis, place, &lanczos->work[0], &all);
            return SUCCESS;
        }
        const struct columns lost = lost_columns(lanczos, &pass);
        if (lost.count)
            draw_noise(lanczos, &lost);
    }
    return status_fail(status, NOT_CONVERGED, "the eigensolver finds no direction beyond its %d vectors",
                       place);
}

/* ---- The iteration ---- */

int lanczos_begin(struct lanczos *lanczos)
{
    struct lanczos_state *state = &lanczos->state;
    const struct columns all = first_columns(lanczos->block);
    state->size = state->coupled = state->locked;
    draw_noise(lanczos, &all);
    return orthonormalise(lanczos, 0, state->size, false);
}

int lanczos_step(struct lanczos *lanczos, struct hermitian *map)
{
    struct lanczos_state *state = &lanczos->state;
    const struct columns all = first_columns(lanczos->block);
    const int size = state->size + lanczos->block;
    shared_basis_get(&lanczos->work[0], &lanczos->basis, state->size, &all);
    if (filter_apply(&state->filter, map, &lanczos->work[0], &lanczos->work[1], &all))
        return map->linear->domain->status->code;

    memset(column_of_h(lanczos, state->size), 0, sizeof *lanczos->h * lanczos->basis.length * all.count);
    const int code = orthonormalise(lanczos, state->coupled, size, true);
    state->coupled = state->size;
    state->size = size;
    return code;
}

/* LAPACK's values rise, so it gets -H. */
int lanczos_find_ritz_pairs(struct lanczos *lanczos)
{
    const int locked = lanczos->state.locked, active = lanczos->state.size - locked, block = lanczos->block;
    for (int j = 0; j < active; j++)
        for (int i = 0; i < active; i++)
            lanczos->ritz[(size_t)j * active + i] =
                i <= j ? -column_of_h(lanczos, locked + j)[locked + i] : 0;
    if (diagonalise(&lanczos->lapack, active, lanczos->ritz, lanczos->gains))
        return lanczos->lapack.comm->status->code;

    for (int j = 0; j < active; j++) {
        const double complex *last_block = lanczos->ritz + (size_t)(j + 1) * active - block;
        lanczos->gains[j] = -lanczos->gains[j];
        lanczos->residuals[j] = 0;
        for (int a = 0; a < block; a++) {
            double complex along_q = 0;
            for (int b = 0; b < block; b++)
                along_q += lanczos->r[b * block + a] * last_block[b];
            lanczos->residuals[j] = hypot(lanczos->residuals[j], cabs(along_q));
        }
    }
    return SUCCESS;
}

void lanczos_restart(struct lanczos *lanczos, int kept)
{
    struct lanczos_state *state = &lanczos->state;
    const struct columns all = first_columns(lanczos->block);
    const int locked = state->locked;
    shared_basis_rotate(
        (struct vector_range){&lanczos->basis, .first = locked, .count = state->size - locked}, lanczos->ritz,
        kept, &lanczos->room);
    shared_basis_get(&lanczos->work[0], &lanczos->basis, state->size, &all);
    state->size = locked + kept;
    state->coupled = locked;
    shared_basis_put(&lanczos->basis, state->size, &lanczos->work[0], &all);

    memset(column_of_h(lanczos, locked), 0, sizeof *lanczos->h * lanczos->basis.length * kept);
    for (int j = 0; j < kept; j++)
        column_of_h(lanczos, locked + j)[locked + j] = lanczos->gains[j];
}
