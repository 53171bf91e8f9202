#include "solvers/eigen/survey.h"

#include "lib/fields/bases/shared_basis.h"
#include "solvers/eigen/lapack.h"

#include <stdlib.h>
#include <string.h>

enum {
    FIRST_STEPS = 40, /* enough to find the top within a percent or two */
    MAX_STEPS = 1500,
    NODES_BELOW_CUT = 4, /* so many resolve the low end */
};

/* The cut has so many times the wanted eigenvalues below it, and a few more. */
#define CUT_FACTOR 1.5
#define CUT_SURPLUS 30
#define TOP_MARGIN 0.03

/* The columns of a batch act as one long vector, which averages their densities. */
struct survey {
    struct hermitian *map;
    struct columns columns;
    struct field before, now, next; /* not normalised */
    double norm_before, norm_now;
    int steps;
    bool is_exhausted; /* the Krylov space has no more directions */
    double alpha[MAX_STEPS], beta[MAX_STEPS], nodes[MAX_STEPS], weights[MAX_STEPS];
};

/* out = a out + b y. Returns one of its sums, over all columns and ranks. */
static double combine(struct survey *survey, struct field *out, double a, double b, const struct field *y,
                      int sum)
{
    struct domain *domain = survey->map->linear->domain;
    double complex as[MAX_COLUMNS], bs[MAX_COLUMNS];
    FOR_EACH_COLUMN(c, &survey->columns) {
        as[c] = a;
        bs[c] = b;
    }
    field_combine(&(struct combination){.out = out,
                                        .a = as,
                                        .x = out,
                                        .b = bs,
                                        .y = y,
                                        .probe = sum == SUM_PROBE ? &survey->now : NULL,
                                        .sums = domain_begin_sum(domain)},
                  &survey->columns);
    struct sums sums;
    double total = 0;
    domain_sum(domain, &sums);
    FOR_EACH_COLUMN(c, &survey->columns)
        total += sums.of[c][sum];
    return total;
}

static void step(struct survey *s)
{
    const int n = s->steps++;
    hermitian_apply(s->map, &s->next, &s->now, 0, &s->columns);
    s->alpha[n] = combine(s, &s->next, 1 / s->norm_now, n ? -s->norm_now / s->norm_before : 0,
                          n ? &s->before : NULL, SUM_PROBE) /
                  s->norm_now;
    s->beta[n] = sqrt(combine(s, &s->next, 1, -s->alpha[n] / s->norm_now, &s->now, SUM_NORM2));
    s->is_exhausted = !(s->beta[n] > 1e-9 * (fabs(s->alpha[n]) + s->beta[0]));

    const struct field spent = s->before;
    s->before = s->now;
    s->now = s->next;
    s->next = spent;
    s->norm_before = s->norm_now;
    s->norm_now = s->beta[n];
}

/* The place below which this share of the spectrum lies, if half of a node's weight is on each side of it. */
static double quantile(const struct survey *s, double share)
{
    double below = s->weights[0] / 2;
    for (int n = 1; n < s->steps; n++) {
        const double between = (s->weights[n - 1] + s->weights[n]) / 2;
        if (below + between > share)
            return s->nodes[n - 1] + (s->nodes[n] - s->nodes[n - 1]) * fmax(0, share - below) / between;
        below += between;
    }
    return s->nodes[s->steps - 1];
}

/* A node may be one eigenvalue of many vectors. This lies clear of the node that completes the share. */
static double beyond_node(const struct survey *s, double share, double top)
{
    int last = 0;
    for (double below = s->weights[0]; below < share && last + 1 < s->steps; below += s->weights[last])
        last++;
    for (int n = last + 1; n < s->steps; n++)
        if (s->nodes[n] - s->nodes[last] > 1e-7 * (top - s->nodes[0]))
            return (s->nodes[last] + s->nodes[n]) / 2;
    return top;
}

static struct filter filter_from_nodes(const struct survey *s, int wanted)
{
    const double dimension = (double)dimension_of(&s->map->linear->space);
    const double bottom = s->nodes[0], highest = s->nodes[s->steps - 1];
    const double width = fmax(highest - bottom, 1e-3 * fabs(highest));
    const double top = highest + TOP_MARGIN * (width > 0 ? width : 1);
    const double cut = fmax(quantile(s, (CUT_FACTOR * wanted + CUT_SURPLUS) / dimension),
                            beyond_node(s, wanted / dimension, top));
    return filter_for(bottom, cut, top);
}

static int refine_until_resolved(struct survey *s, struct filter *filter, int wanted)
{
    struct domain *domain = s->map->linear->domain;
    for (int goal = FIRST_STEPS;; goal += goal / 4) {
        while (s->steps < goal && s->steps < MAX_STEPS && !s->is_exhausted) {
            if (s->steps % 8 == 0 && hermitian_check_in(s->map))
                return domain->status->code;
            step(s);
        }
        memcpy(s->nodes, s->alpha, sizeof s->nodes);
        memcpy(s->weights, s->beta, sizeof s->weights);
        if (diagonalise_tridiagonal(&domain->comm, s->steps, s->nodes, s->weights))
            return domain->status->code;
        *filter = filter_from_nodes(s, wanted);
        if (s->is_exhausted || s->steps == MAX_STEPS || s->nodes[NODES_BELOW_CUT - 1] < filter->cut)
            return SUCCESS;
    }
}

int survey_spectrum(struct filter *filter, struct hermitian *map, int wanted, const struct field work[3])
{
    enum { COLUMNS = 2 };
    struct domain *domain = map->linear->domain;
    struct survey *s = allocate_handle(domain->status, sizeof *s);
    if (!comm_agree(&domain->comm) && s) {
        s->map = map;
        s->columns = first_columns(field_columns(work) < COLUMNS ? field_columns(work) : COLUMNS);
        s->before = work[0];
        s->now = work[1];
        s->next = work[2];
        field_fresh_noise(&s->now, domain->comm.rank, &s->columns);
        s->norm_now = sqrt(combine(s, &s->now, 1, 0, NULL, SUM_NORM2));
        refine_until_resolved(s, filter, wanted);
    }
    free(s);
    return domain->status->code;
}
