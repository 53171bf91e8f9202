/* For tests of gauge fields: plain algebra of links, and the way to compare a field on the device with it. */
#ifndef TESTS_PLAIN_LINKS_H
#define TESTS_PLAIN_LINKS_H

#include "tests/unit/rig.h"

extern const matrix zero, one;

/* a x + b y */
matrix mix(double complex a, matrix x, double complex b, matrix y);

double complex trace(matrix a);
double size_of(matrix a);
matrix traceless_anti_hermitian(matrix a);
matrix taylor_exp(matrix a);

/* It can be shared among any number of ranks. */
struct reference field_of(int y_extent, int t_extent, enum link_kind kind);

typedef void gauge_check(struct rig *rig, const void *argument);

/* Runs a check on each target and rank grid, with the field in the rig. */
void check_everywhere(gauge_check *check, const struct reference *field, const void *argument);

/* The largest of any link on any rank, or infinity for NaN. It leaves the links in the rig's host_gauge. */
double largest_error(struct rig *rig, const struct gauge *gauge, const struct reference *wanted);

/* Both for free(). The second is in a random gauge. */
struct reference copy_of(const struct reference *original);
struct reference randomly_transformed(const struct reference *original);

/* The loop from x that goes a along mu, and then b along nu. */
matrix rectangle(const struct reference *field, int x, int mu, int a, int nu, int b);

/* Multiplies the links that leave x by g. */
void transform_site(struct reference *field, int x, matrix g);

/* The whole lattice on every rank, for free(). */
struct reference gathered(struct rig *rig, const struct gauge *gauge, const struct reference *model);

/* For what does not depend on the rank grid: the last target that one with halos suits. */
void open_one_rig(struct rig *rig, const struct reference *field);

#endif
