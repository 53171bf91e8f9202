#include "solvers/krylov/gmres.h"

#include "lib/fields/basis.h"

/* The vectors of the basis are not normalised, which would take a pass, but scaled to stay near this norm. */
#define BASIS_NORM 0x1p20

/* With the basis normalised, N z_j is the sum of h[j][i] v_i. Givens rotations make h triangular as it grows,
 * and turn g = (|r|, 0, ...) alike; the correction's weights y then solve h y = g. */
struct gmres_column {
    int steps;
    double norm[MAX_GMRES_LENGTH + 1]; /* of the basis */
    double complex h[MAX_GMRES_LENGTH][MAX_GMRES_LENGTH + 1], g[MAX_GMRES_LENGTH + 1];
    double complex cosine[MAX_GMRES_LENGTH], sine[MAX_GMRES_LENGTH];
};

void gmres_create(struct gmres *gmres, struct pool *pool, struct linear *linear,
                  struct preconditioner preconditioner, int length, int max_columns)
{
    *gmres = (struct gmres){.linear = linear, .preconditioner = preconditioner, .length = length};
    for (int j = 0; j <= length; j++)
        gmres->basis[j] = linear_field(pool, linear, max_columns);
    for (int j = 0; j < length; j++)
        gmres->directions[j] =
            preconditioner.apply ? linear_field(pool, linear, max_columns) : gmres->basis[j];
    gmres->column = pool_take(pool, HOST_MEMORY, max_columns * sizeof *gmres->column);
}

/* Classical Gram-Schmidt makes w = basis[j + 1] orthogonal to the others, and fills in column j of h. */
static int orthogonalise(struct gmres *gmres, int j, const struct columns *columns)
{
    struct domain *domain = gmres->linear->domain;
    struct field *w = &gmres->basis[j + 1];

    /* v_i^+ w */
    struct sums products[PRODUCT_SETS(MAX_GMRES_LENGTH)];
    basis_project(products, gmres->basis, j + 1, w, columns);
    if (domain_sum(domain, products, PRODUCT_SETS(j + 1)))
        return domain->status->code;

    double scale[MAX_COLUMNS];
    double complex weights[MAX_GMRES_LENGTH][MAX_COLUMNS];
    FOR_EACH_COLUMN(c, columns) {
        struct gmres_column *column = &gmres->column[c];
        scale[c] = BASIS_NORM / column->norm[j];
        for (int i = 0; i <= j; i++) {
            const double complex product = basis_product(products, i, c);
            column->h[j][i] = product / (column->norm[i] * column->norm[j]);
            weights[i][c] = is_finite(product) ? -BASIS_NORM * column->h[j][i] / column->norm[i] : 0;
        }
    }

    /* w = BASIS_NORM (w / |v_j| - the sum of h[j][i] v_i / |v_i|), with |w|^2 */
    struct sums of_w = {0};
    basis_add(&(struct expansion){.out = w,
                                  .keep = scale,
                                  .basis = gmres->basis,
                                  .count = j + 1,
                                  .weights = weights,
                                  .sums = &of_w},
              columns);
    const int code = domain_sum(domain, &of_w, 1);
    FOR_EACH_COLUMN(c, columns) {
        gmres->column[c].norm[j + 1] = sqrt(of_w.of[c][SUM_NORM2]);
        gmres->column[c].h[j][j + 1] = gmres->column[c].norm[j + 1] / BASIS_NORM;
    }
    return code;
}

/* Makes column j of h triangular, after which |g[j + 1]| is the residual. False if it is of no use. */
static bool rotate(struct gmres_column *column, int j)
{
    double complex *h = column->h[j];
    for (int i = 0; i < j; i++) {
        const double complex upper = conj(column->cosine[i]) * h[i] + conj(column->sine[i]) * h[i + 1];
        h[i + 1] = column->cosine[i] * h[i + 1] - column->sine[i] * h[i];
        h[i] = upper;
    }
    const double size = hypot(cabs(h[j]), cabs(h[j + 1]));
    if (!(size > 0 && size < INFINITY))
        return false;
    column->cosine[j] = h[j] / size;
    column->sine[j] = h[j + 1] / size;
    h[j] = size;
    column->g[j + 1] = -column->sine[j] * column->g[j];
    column->g[j] *= conj(column->cosine[j]);
    column->steps++;
    return true;
}

/* Solves h y = g for the column c, and sets weights[j][c] = y_j / |v_j|. */
static void solve_triangle(double complex (*weights)[MAX_COLUMNS], struct gmres_column *column, int c)
{
    for (int j = column->steps - 1; j >= 0; j--) {
        const double complex y = column->g[j] / column->h[j][j];
        for (int i = 0; i < j; i++)
            column->g[i] -= y * column->h[j][i];
        weights[j][c] = y / column->norm[j];
    }
}

/* Columns that took the same number of steps go together, as none may read a direction that it never wrote.
 */
static void form_corrections(const struct gmres *gmres, struct field *x, bool adding,
                             const struct columns *columns)
{
    double ones[MAX_COLUMNS];
    double complex weights[MAX_GMRES_LENGTH][MAX_COLUMNS];
    FOR_EACH_COLUMN(c, columns) {
        ones[c] = 1;
        solve_triangle(weights, &gmres->column[c], c);
    }
    for (int steps = 0; steps <= gmres->length; steps++) {
        struct columns alike = {0};
        FOR_EACH_COLUMN(c, columns)
            if (gmres->column[c].steps == steps)
                columns_add(&alike, c);
        if (alike.count)
            basis_add(&(struct expansion){.out = x,
                                          .keep = adding ? ones : NULL,
                                          .basis = gmres->directions,
                                          .count = steps,
                                          .weights = weights},
                      &alike);
    }
}

/* Measures v_0, and lists the columns that have a residual to lower. */
static int begin_cycle(struct gmres *gmres, struct columns *running, const struct columns *columns)
{
    struct sums sums = {0};
    field_combine(&(struct combination){.x = &gmres->basis[0], .sums = &sums}, columns);
    const int code = domain_sum(gmres->linear->domain, &sums, 1);
    FOR_EACH_COLUMN(c, columns) {
        if (code)
            break;
        struct gmres_column *column = &gmres->column[c];
        column->steps = 0;
        column->g[0] = column->norm[0] = sqrt(sums.of[c][SUM_NORM2]);
        if (column->norm[0] > 0 && column->norm[0] < INFINITY)
            columns_add(running, c);
    }
    return code;
}

static int step(struct gmres *gmres, int j, const struct columns *columns)
{
    const struct preconditioner *preconditioner = &gmres->preconditioner;
    if (preconditioner->apply)
        preconditioner->apply(preconditioner->self, &gmres->directions[j], &gmres->basis[j], columns);
    linear_apply(gmres->linear, &(struct product){.out = &gmres->basis[j + 1], .in = &gmres->directions[j]},
                 columns);
    return orthogonalise(gmres, j, columns);
}

int gmres_cycle(struct gmres *gmres, struct field *x, bool adding, struct inner_goal *goals,
                const struct columns *columns)
{
    const struct domain *domain = gmres->linear->domain;
    struct columns running = {0};
    if (begin_cycle(gmres, &running, columns))
        return domain->status->code;

    for (int j = 0; j < gmres->length && running.count; j++) {
        const struct columns stepping = running;
        if (step(gmres, j, &stepping))
            return domain->status->code;
        running.count = 0;
        FOR_EACH_COLUMN(c, &stepping) {
            struct gmres_column *column = &gmres->column[c];
            goals[c].iterations--;
            if (!rotate(column, j) || goals[c].iterations <= 0 || domain->cancels)
                continue;
            if (cabs(column->g[j + 1]) > goals[c].reduction * column->norm[0])
                columns_add(&running, c);
        }
    }

    FOR_EACH_COLUMN(c, columns) {
        const struct gmres_column *column = &gmres->column[c];
        goals[c].reduction *= column->norm[0] / cabs(column->g[column->steps]);
    }
    form_corrections(gmres, x, adding, columns);
    return SUCCESS;
}

int gmres_solve(struct gmres *gmres, struct field *x, const struct field *b, struct inner_goal goal,
                const struct columns *columns)
{
    struct field *r = &gmres->basis[0];
    struct inner_goal goals[MAX_COLUMNS];
    FOR_EACH_COLUMN(c, columns)
        goals[c] = goal;
    field_copy(r, b, columns);

    struct columns running = *columns;
    for (int cycle = 0; running.count; cycle++) {
        const struct columns cycled = running;
        if (gmres_cycle(gmres, x, cycle > 0, goals, &cycled))
            return gmres->linear->domain->status->code;

        running.count = 0;
        FOR_EACH_COLUMN(c, &cycled) {
            const bool ran_out_of_room = gmres->column[c].steps == gmres->length;
            if (ran_out_of_room && goals[c].reduction < 1 && goals[c].iterations > 0)
                columns_add(&running, c);
        }

        /* r = b - N x */
        linear_apply(gmres->linear, &(struct product){.out = r, .in = x}, &running);
        field_subtract(r, b, r, NULL, &running);
    }
    return SUCCESS;
}
