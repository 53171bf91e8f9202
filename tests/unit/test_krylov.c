/* The Krylov methods on a dense matrix, which is no action's operator. */
#include "dslash/normal.h"
#include "lib/base/noise.h"
#include "solvers/krylov/bicgstab.h"
#include "solvers/krylov/cg.h"
#include "solvers/krylov/flexible.h"
#include "solvers/krylov/multishift.h"
#include "tests/unit/rig.h"

#include <stdlib.h>

struct dense {
    struct linear linear;
    struct rig *rig;
    int size;
    double complex *entries; /* by rows */
};

static const struct columns only_column = {.count = 1};

/* For free(). */
static double complex *multiplied(const struct dense *dense, const double complex *in, bool adjoint)
{
    double complex *out = zeros(dense->size, sizeof *out);
    for (int row = 0; row < dense->size; row++)
        for (int k = 0; k < dense->size; k++)
            out[row] += in[k] * (adjoint ? conj(dense->entries[k * dense->size + row])
                                         : dense->entries[row * dense->size + k]);
    return out;
}

static double complex inner_product(const struct dense *dense, const double complex *a,
                                    const double complex *b)
{
    double complex sum = 0;
    for (int n = 0; n < dense->size; n++)
        sum += conj(a[n]) * b[n];
    return sum;
}

/* The whole vector of a field with one column, for free(). */
static double complex *vector_of(struct rig *rig, const struct field *field)
{
    struct pool scratch = {.device = &rig->domain.device};
    struct field copy = field_like(&scratch, field, 1),
                 wide = field_of_zeros(&scratch, field->space, DOUBLE, 1);
    field_copy(&copy, field, &only_column);
    field_absorb(&wide, NULL, &copy, &only_column);
    spinor *vector = rig_get(rig, &wide, 0);
    pool_release(&scratch);
    return (double complex *)vector;
}

static void put_vector(struct rig *rig, struct field *field, const double complex *vector)
{
    rig_put(rig, field, (const spinor *[]){(const spinor *)vector});
}

/* Every rank has the whole vectors, so one adds the sums. */
static void add_sums(struct device *device, const struct scalars *sums, const double *found)
{
    double totals[MAX_SUMS];
    device_transfer(device, TO_HOST, totals, sums->values, sums->count * sizeof *totals);
    for (int n = 0; n < sums->count && world_rank == 0; n++)
        totals[n] += found[n];
    device_transfer(device, TO_DEVICE, sums->values, totals, sums->count * sizeof *totals);
}

static bool takes_part(struct device *device, const struct columns *columns)
{
    int is_open = true;
    if (columns->gate)
        device_transfer(device, TO_HOST, &is_open, columns->gate, sizeof is_open);
    return columns->count && is_open;
}

static void apply_dense(struct linear *linear, const struct product *product, const struct columns *columns)
{
    const struct dense *dense = (struct dense *)linear;
    if (!takes_part(&linear->domain->device, columns))
        return;
    double complex *in = vector_of(dense->rig, product->in), *out = multiplied(dense, in, product->adjoint);
    double complex *probe = vector_of(dense->rig, product->probe ? product->probe : product->in);
    put_vector(dense->rig, product->out, out);
    const double complex probe_out = inner_product(dense, probe, out), out_in = inner_product(dense, out, in);
    const double sums[MAX_SUMS] = {[SUM_NORM2] = creal(inner_product(dense, out, out)),
                                   [SUM_PROBE] = creal(probe_out),
                                   cimag(probe_out),
                                   [SUM_OUT_X] = creal(out_in),
                                   cimag(out_in)};
    if (product->sums)
        add_sums(&linear->domain->device, product->sums, sums);
    free(in), free(out), free(probe);
}

/* 1 plus noise, whose eigenvalues fill a disc of radius 0.4. */
static struct dense dense_of(struct rig *rig, enum precision precision)
{
    struct dense dense = {.linear = {.domain = &rig->domain,
                                     .space = spinor_space(&rig->layout),
                                     .precision = precision,
                                     .apply = apply_dense},
                          .rig = rig,
                          .size = SPINOR * (int)box_volume(rig->domain.geometry.global)};
    struct noise noise = noise_stream(120, 0, 0);
    dense.entries = pool_take(&rig->pool, HOST_MEMORY, sizeof(double complex) * dense.size * dense.size);
    for (int row = 0; row < dense.size; row++) {
        for (int k = 0; k < dense.size; k++) {
            const double re = noise_uniform(&noise) - 0.5, im = noise_uniform(&noise) - 0.5;
            dense.entries[row * dense.size + k] = (row == k) + (re + I * im) / sqrt(dense.size);
        }
    }
    return dense;
}

/* r = b - N x, or b - (N^+ N + shift) x. Returns |r| / |b|. */
static double residual_of(double complex *r, const struct dense *dense, bool is_normal, double shift,
                          const double complex *x, const double complex *b)
{
    double complex *once = multiplied(dense, x, false), *twice = multiplied(dense, once, true);
    for (int n = 0; n < dense->size; n++)
        r[n] = b[n] - (is_normal ? twice[n] + shift * x[n] : once[n]);
    free(once), free(twice);
    return sqrt(creal(inner_product(dense, r, r) / inner_product(dense, b, b)));
}

/* The loop of solvers/krylov/inner.h, with x on the host. */
static void solve(const struct dense *dense, struct inner *inner, bool is_normal, const double complex *b)
{
    enum { MAX_ITERATIONS = 60 };
    const double tolerance = 1e-11;
    double complex *x = zeros(dense->size, sizeof *x), *r = zeros(dense->size, sizeof *r);
    int iterations_left = MAX_ITERATIONS;
    double residual = residual_of(r, dense, is_normal, 0, x, b);
    inner->ops->begin(inner, &only_column);
    while (!(residual < tolerance) && iterations_left > 0) {
        const struct inner_goal goal = {.reduction = 0.5 * tolerance / residual,
                                        .iterations = iterations_left};
        put_vector(dense->rig, &inner->residual, r);
        inner->ops->resume(inner, &goal, &only_column);
        while (!inner->state[0].is_paused)
            assert_int_equal(inner->ops->run(inner, &only_column), SUCCESS);
        iterations_left = inner->state[0].iterations_left;

        double complex *correction = vector_of(dense->rig, &inner->correction);
        field_zero(&inner->correction, &only_column);
        for (int n = 0; n < dense->size; n++)
            x[n] += correction[n];
        free(correction);
        residual = residual_of(r, dense, is_normal, 0, x, b);
    }
    assert_below(residual, tolerance);
    assert_below(10, MAX_ITERATIONS - iterations_left);
    free(x), free(r);
}

static struct linear *normal_map_of(struct dense *dense)
{
    struct pool *pool = &dense->rig->pool;
    return &normal_of(pool, &dense->linear, linear_field(pool, &dense->linear, 1))->linear;
}

/* Returns a source, for free(). */
static double complex *open_small_rig(struct rig *rig)
{
    const struct grid_request split = {.lattice = {2, 2, 2, 2 * world_size}, .grid = {1, 1, 1, world_size}};
    if (world_size > 2)
        skip();
    assert_true(rig_open(rig, strcmp(tested_targets[0], "cuda") ? "scalar" : "cuda", &split));
    return (double complex *)random_spinors(&(struct reference){.volume = (int)box_volume(split.lattice)},
                                            121);
}

static void each_method_solves_a_dense_system(void **state)
{
    (void)state;
    struct rig rig;
    double complex *b = open_small_rig(&rig);
    struct dense dense = dense_of(&rig, SINGLE);
    solve(&dense, bicgstab_of(&rig.pool, &dense.linear, 1), false, b);
    solve(&dense, flexible_gmres_of(&rig.pool, &dense.linear, (struct preconditioner){0}, 7, 1), false, b);
    solve(&dense, cg_of(&rig.pool, normal_map_of(&dense), 1), true, b);
    rig_close(&rig);
    free(b);
}

static void count_report(void *reports, int iterations, double residual)
{
    *(int *)reports += iterations >= 0 && residual > 0;
}

static void multi_shift_cg_solves_a_dense_system_for_each_shift(void **state)
{
    (void)state;
    struct rig rig;
    double complex *b = open_small_rig(&rig);
    struct dense wide = dense_of(&rig, DOUBLE), narrow = dense_of(&rig, SINGLE);
    const struct columns shifts = first_columns(3);
    struct field source = rig_field(&rig, DOUBLE, 1),
                 x = field_of_zeros(&rig.pool, source.space, DOUBLE, shifts.count);
    put_vector(&rig, &source, b);
    int reports = 0;
    struct shifted_problem problem = {.x = &x,
                                      .b = &source,
                                      .source_norm = sqrt(creal(inner_product(&wide, b, b))),
                                      .shift = {0.3, 0, 5},
                                      .tolerance = {1e-9, 1e-9, 1e-9},
                                      .max_iterations = 60,
                                      .report = count_report,
                                      .user = &reports};
    struct multishift *multishift =
        multishift_of(&rig.pool, normal_map_of(&wide), normal_map_of(&narrow), shifts.count);
    assert_int_equal(multishift_run(multishift, &problem, &shifts), SUCCESS);

    double complex *r = zeros(wide.size, sizeof *r);
    FOR_EACH_COLUMN(c, &shifts) {
        spinor *solution = rig_get(&rig, &x, c);
        assert_below(residual_of(r, &wide, true, problem.shift[c], (double complex *)solution, b), 1e-9);
        free(solution);
    }
    assert_true(reports > 0 && problem.iterations[2] < problem.iterations[0] &&
                problem.iterations[0] < problem.iterations[1]);
    rig_close(&rig);
    free(b), free(r);
}

int run_krylov_tests(void)
{
    const struct CMUnitTest krylov[] = {
        cmocka_unit_test(each_method_solves_a_dense_system),
        cmocka_unit_test(multi_shift_cg_solves_a_dense_system_for_each_shift),
    };
    return cmocka_run_group_tests(krylov, NULL, NULL);
}
