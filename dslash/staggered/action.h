/* Staggered quarks, in MILC's normalisation: M = 2 mass + D, with
 *
 *   (D v)(x) = sum_mu F_mu(x) v(x + mu)   - F_mu(x - mu)^+ v(x - mu)
 *                   + L_mu(x) v(x + 3 mu) - L_mu(x - 3 mu)^+ v(x - 3 mu)
 *
 * The fat links F and the long links L (dslash/staggered/smearing.h) carry the signs eta_x = (-1)^t,
 * eta_y = (-1)^(t + x), eta_z = (-1)^(t + x + y) and eta_t = 1. Each step that they span adds a factor
 * exp(i phase_mu), and a step that leaves the last slice also boundary_mu.
 *
 * D is anti-Hermitian. In the terms of dslash/fermion.h, A = 2 mass and K = -D. */
#ifndef DSLASH_STAGGERED_ACTION_H
#define DSLASH_STAGGERED_ACTION_H

enum staggered_kind { NAIVE_STAGGERED, ASQTAD, HISQ };

struct staggered_action {
    enum staggered_kind kind;
    double mass;
    double epsilon; /* of HISQ's Naik term */
    double u0;      /* asqtad's tadpole factor */
    double boundary[4], phase[4];
};

/* The sites that a long link spans. */
enum { LONG_STEP = 3 };

#endif
