#include "solvers/eigen/chebyshev.h"

/* The gain at the bottom. A larger one takes fewer steps of Lanczos but more products in all, and the
 * rounding of the lowest vectors grows with it in the others. */
#define BOTTOM_GAIN 300

/* The factors between two rescalings, at which the watch has its turn too. */
enum { FACTORS_IN_A_RUN = 32 };

static double angle_of(const struct filter *filter, double x)
{
    return acosh(fmax(1, (filter->top + filter->cut - 2 * x) / (filter->top - filter->cut)));
}

struct filter filter_for(double bottom, double cut, double top)
{
    struct filter filter = {.bottom = bottom, .cut = fmax(cut, bottom + 1e-7 * (top - bottom))};
    filter.top = fmax(top, filter.cut + 0.1 * (filter.cut - bottom));
    const double degree = fmin(acosh(BOTTOM_GAIN) / angle_of(&filter, bottom), MAX_DEGREE);
    filter.degree = 2 * (int)(degree / 2) + 1;
    return filter;
}

double filter_gain(const struct filter *filter, double x)
{
    return cosh(filter->degree * angle_of(filter, x));
}

double filter_inverse(const struct filter *filter, double gain)
{
    const double middle = (filter->top + filter->cut) / 2, half_width = (filter->top - filter->cut) / 2;
    return middle - half_width * cosh(acosh(fmax(1, gain)) / filter->degree);
}

/* The roots in [-1, 1], in Leja's order: each is where the product so far is largest. No partial product then
 * favours a part of the interval by much, so none magnifies the rounding. */
static void list_roots(double *roots, int degree)
{
    double product[MAX_DEGREE];
    for (int n = 0; n < degree; n++) {
        roots[n] = cos(M_PI * (n + 0.5) / degree);
        product[n] = 1;
    }
    for (int done = 1; done < degree; done++) {
        int best = done;
        for (int n = done; n < degree; n++) {
            product[n] *= 2 * fabs(roots[n] - roots[done - 1]);
            best = product[n] > product[best] ? n : best;
        }
        const double root = roots[best];
        roots[best] = roots[done];
        product[best] = product[done];
        roots[done] = root;
    }
}

/* p(A) is half the product of 4 (root - A) / (top - cut) over its roots. Unlike the recurrence of three
 * terms, a factor is one product of the map, with nothing more to read or write. */
int filter_apply(const struct filter *filter, struct hermitian *map, struct field *v, struct field *work,
                 const struct columns *columns)
{
    const double middle = (filter->top + filter->cut) / 2, half_width = (filter->top - filter->cut) / 2;
    double roots[MAX_DEGREE], owed = 0.5;
    list_roots(roots, filter->degree);
    for (int n = 0; n < filter->degree; n++) {
        hermitian_apply(map, work, v, middle + half_width * roots[n], columns);
        const struct field product = *work;
        *work = *v;
        *v = product;
        owed *= -2 / half_width;
        const bool nears_overflow = !(fabs(owed) > 1e-100 && fabs(owed) < 1e100);
        if ((n + 1) % FACTORS_IN_A_RUN && n + 1 < filter->degree && !nears_overflow)
            continue;

        double complex factor[MAX_COLUMNS];
        FOR_EACH_COLUMN(c, columns)
            factor[c] = owed;
        field_combine(&(struct combination){.out = v, .a = factor, .x = v}, columns);
        owed = 1;
        if (hermitian_check_in(map))
            return map->linear->domain->status->code;
    }
    return SUCCESS;
}
