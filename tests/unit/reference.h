/* A slow and plain Wilson-clover operator, written from the formula in dslash/wilson/action.h with explicit
 * matrices. It shares no code with the kernels. Every rank holds the whole lattice. */
#ifndef TESTS_REFERENCE_H
#define TESTS_REFERENCE_H

#include "dslash/wilson/action.h"

#include <complex.h>

typedef struct {
    double complex e[3][3];
} matrix;

typedef struct {
    double complex e[4][3];
} spinor;

extern const double complex gamma_matrix[4][4][4];

struct reference {
    int lattice[4], volume;
    matrix *links; /* [site][mu] */
};

matrix times(matrix a, matrix b);
matrix dagger(matrix a);

/* The site `steps` along mu from `site`. */
int shifted(const struct reference *reference, int site, int mu, int steps);

/* (M in)(site) */
spinor reference_apply(const struct reference *reference, const struct action *action, const spinor *in,
                       int site);

#endif
