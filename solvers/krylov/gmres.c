#include "solvers/krylov/gmres.h"

#include "solvers/krylov/gmres_kernels.h"

NARROW_KERNEL_DIRECTORY(directory, gmres_kernels);

/* The vectors of the basis are not normalised, which would take a pass, but scaled to stay near this norm. */
#define BASIS_NORM 0x1p20

struct gmres_column {
    int steps;
    double norm[MAX_GMRES_LENGTH + 1]; /* of the basis */
    /* The Hessenberg matrix by columns and the right-hand side, both after the Givens rotations. */
    double complex h[MAX_GMRES_LENGTH][MAX_GMRES_LENGTH + 1], g[MAX_GMRES_LENGTH + 1];
    double complex cosine[MAX_GMRES_LENGTH], sine[MAX_GMRES_LENGTH];
    double complex coefficient[MAX_GMRES_LENGTH + 1]; /* for add_terms */
};

void gmres_create(struct gmres *gmres, struct pool *pool, struct schur *schur,
                  struct preconditioner preconditioner, int length, int max_columns)
{
    *gmres = (struct gmres){schur, preconditioner, .length = length};
    for (int j = 0; j <= length; j++)
        gmres->basis[j] = operand_create(pool, schur->hopper.dirac, max_columns);
    for (int j = 0; j < length; j++)
        gmres->directions[j] =
            preconditioner.apply ? operand_create(pool, schur->hopper.dirac, max_columns) : gmres->basis[j];
    gmres->column = pool_take(pool, HOST_MEMORY, max_columns * sizeof *gmres->column);
}

static struct domain *domain_of(const struct gmres *gmres)
{
    return gmres->schur->hopper.dirac->domain;
}

/* out = keep out + the sum of `count` terms times each column's coefficients. A NULL `keep` does not read
 * `out`. */
static void add_terms(const struct gmres *gmres, struct field *out, const double *keep,
                      const struct field *terms, int count, struct sums *sums, const struct columns *columns)
{
    struct terms_args args = {.out = out->view};
    for (int done = 0, pass = 0; done < count || !pass; pass++) {
        args.count = pass || keep;
        args.terms[0] = out->view;
        FOR_EACH_COLUMN(c, columns)
            args.coefficients[0][c] = dcomplex_of(keep && !pass ? keep[c] : 1, 0);
        for (; args.count < TERMS_AT_ONCE && done < count; args.count++, done++) {
            args.terms[args.count] = terms[done].view;
            FOR_EACH_COLUMN(c, columns)
                args.coefficients[args.count][c] = dcomplex_of(creal(gmres->column[c].coefficient[done]),
                                                               cimag(gmres->column[c].coefficient[done]));
        }
        field_launch(out, &directory[out->precision][field_target(out)]->terms, &args.launch, columns,
                     done == count ? sums : NULL);
        field_count_work(out, columns, 8 * SPINOR * args.count, (args.count + 1) * column_bytes(out));
    }
}

/* Classical Gram-Schmidt makes basis[j + 1] orthogonal to the others, and fills in column j of h. */
static int orthogonalise(struct gmres *gmres, int j, const struct columns *columns)
{
    struct field *w = &gmres->basis[j + 1];
    struct sums products[MAX_GMRES_LENGTH / PRODUCTS_AT_ONCE], norms = {0};
    const int sets = j / PRODUCTS_AT_ONCE + 1;
    for (int set = 0; set < sets; set++) {
        struct products_args args = {.w = w->view};
        for (int i = set * PRODUCTS_AT_ONCE; i <= j && args.count < PRODUCTS_AT_ONCE; i++)
            args.basis[args.count++] = gmres->basis[i].view;
        products[set] = (struct sums){0};
        field_launch(w, &directory[w->precision][field_target(w)]->products, &args.launch, columns,
                     &products[set]);
        field_count_work(w, columns, 8 * SPINOR * args.count, (args.count + 1) * column_bytes(w));
    }
    if (domain_sum(domain_of(gmres), products, sets))
        return domain_of(gmres)->status->code;

    double scale[MAX_COLUMNS];
    FOR_EACH_COLUMN(c, columns) {
        struct gmres_column *column = &gmres->column[c];
        scale[c] = BASIS_NORM / column->norm[j];
        for (int i = 0; i <= j; i++) {
            const double complex product =
                complex_sum(&products[i / PRODUCTS_AT_ONCE], c, 2 * (i % PRODUCTS_AT_ONCE));
            column->h[j][i] = product / (column->norm[i] * column->norm[j]);
            column->coefficient[i] = is_finite(product) ? -BASIS_NORM * column->h[j][i] / column->norm[i] : 0;
        }
    }
    add_terms(gmres, w, scale, gmres->basis, j + 1, &norms, columns);
    const int code = domain_sum(domain_of(gmres), &norms, 1);
    FOR_EACH_COLUMN(c, columns) {
        gmres->column[c].norm[j + 1] = sqrt(norms.of[c][0]);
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

static void solve_triangle(struct gmres_column *column)
{
    for (int j = column->steps - 1; j >= 0; j--) {
        const double complex y = column->g[j] / column->h[j][j];
        for (int i = 0; i < j; i++)
            column->g[i] -= y * column->h[j][i];
        column->coefficient[j] = y / column->norm[j];
    }
}

/* Columns that took the same number of steps go together, as none may read a direction that it
 * never wrote. */
static void form_corrections(const struct gmres *gmres, struct field *x, bool adding,
                             const struct columns *columns)
{
    double ones[MAX_COLUMNS];
    for (int steps = 0; steps <= gmres->length; steps++) {
        struct columns alike = {0};
        FOR_EACH_COLUMN(c, columns) {
            ones[c] = 1;
            if (gmres->column[c].steps == steps) {
                solve_triangle(&gmres->column[c]);
                columns_add(&alike, c);
            }
        }
        add_terms(gmres, x, adding ? ones : NULL, gmres->directions, steps, NULL, &alike);
    }
}

int gmres_cycle(struct gmres *gmres, struct field *x, bool adding, struct gmres_goal *goals,
                const struct columns *columns)
{
    struct sums sums = {0};
    struct columns running = {0};
    field_combine(&(struct combination){.x = gmres->basis, .sums = &sums}, columns);
    if (domain_sum(domain_of(gmres), &sums, 1))
        return domain_of(gmres)->status->code;
    FOR_EACH_COLUMN(c, columns) {
        struct gmres_column *column = &gmres->column[c];
        column->steps = 0;
        column->g[0] = column->norm[0] = sqrt(sums.of[c][SUM_NORM2]);
        if (column->norm[0] > 0 && column->norm[0] < INFINITY)
            columns_add(&running, c);
    }
    for (int j = 0; j < gmres->length && running.count; j++) {
        const struct columns stepping = running;
        if (gmres->preconditioner.apply)
            gmres->preconditioner.apply(gmres->preconditioner.self, &gmres->directions[j], &gmres->basis[j],
                                        &stepping);
        schur_apply(gmres->schur, &(struct product){&gmres->basis[j + 1], .in = &gmres->directions[j]},
                    &stepping);
        if (orthogonalise(gmres, j, &stepping))
            return domain_of(gmres)->status->code;
        running.count = 0;
        FOR_EACH_COLUMN(c, &stepping) {
            struct gmres_column *column = &gmres->column[c];
            goals[c].iterations--;
            if (rotate(column, j) && goals[c].iterations > 0 && !domain_of(gmres)->cancels &&
                cabs(column->g[j + 1]) > goals[c].reduction * column->norm[0])
                columns_add(&running, c);
        }
    }
    FOR_EACH_COLUMN(c, columns)
        goals[c].reduction *= gmres->column[c].norm[0] / cabs(gmres->column[c].g[gmres->column[c].steps]);
    form_corrections(gmres, x, adding, columns);
    return SUCCESS;
}

int gmres_solve(struct gmres *gmres, struct field *x, const struct field *b, struct gmres_goal goal,
                const struct columns *columns)
{
    struct gmres_goal goals[MAX_COLUMNS];
    double complex minus_one[MAX_COLUMNS];
    FOR_EACH_COLUMN(c, columns) {
        goals[c] = goal;
        minus_one[c] = -1;
    }
    field_combine(&(struct combination){gmres->basis, .x = b}, columns);
    struct columns running = *columns;
    for (bool again = false; running.count; again = true) {
        const struct columns cycled = running;
        if (gmres_cycle(gmres, x, again, goals, &cycled))
            return domain_of(gmres)->status->code;
        running.count = 0;
        FOR_EACH_COLUMN(c, &cycled)
            if (gmres->column[c].steps == gmres->length && goals[c].reduction < 1 && goals[c].iterations > 0)
                columns_add(&running, c);
        schur_apply(gmres->schur, &(struct product){gmres->basis, .in = x}, &running);
        field_combine(&(struct combination){gmres->basis, NULL, minus_one, b, .y = gmres->basis}, &running);
    }
    return SUCCESS;
}
