/* Slow and plain staggered quarks, written from the formulas in dslash/staggered/. They share no code with
 * the kernels. A plain spinor holds four staggered columns, one in each spin. */
#ifndef TESTS_UNIT_PLAIN_STAGGERED_H
#define TESTS_UNIT_PLAIN_STAGGERED_H
#include "dslash/staggered/staggered.h"
#include "tests/unit/plain_links.h"

enum { PLAIN_COLUMNS = 4 };

/* Without signs. The long links are NULL for naive quarks. */
struct plain_staggered {
    struct reference fat, naik;
};

/* The weight of each path. */
struct plain_paths {
    double link, three, five, seven, lepage;
};

/* These two give links for free(). */
struct reference plain_fat_links(const struct reference *thin, const struct plain_paths *paths);
struct reference plain_long_links(const struct reference *thin, double factor);

/* M in, or M^+ in, for free(). */
spinor *plain_staggered_product(const struct plain_staggered *links, const struct staggered_action *action,
                                const spinor *in, bool adjoint);

/* Sets the rig's operator. */
void rig_set_staggered_links(struct rig *rig, const struct plain_staggered *links,
                             const struct staggered_action *action);
void rig_set_staggered(struct rig *rig, const struct reference *thin, const struct staggered_action *action);

/* A field of PLAIN_COLUMNS in double precision, from the rig's pool; and its contents, for free(). */
struct field rig_put_staggered(struct rig *rig, const spinor *plain);
spinor *rig_get_staggered(struct rig *rig, const struct field *field);

/* M in or M^+ in through `fermion`, in its precision, for free(). */
spinor *rig_apply_staggered(struct rig *rig, const struct fermion *fermion, const spinor *in, bool adjoint);

#endif
