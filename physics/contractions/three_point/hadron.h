/* The hadron at the sink of a three-point function, and which of its quark lines meets the current. */
#ifndef PHYSICS_CONTRACTIONS_THREE_POINT_HADRON_H
#define PHYSICS_CONTRACTIONS_THREE_POINT_HADRON_H

#include "physics/contractions/three_point/sequential_kernels.h"

/* Digests hold these numbers. Both baryons are uud. */
enum hadron_kind { MESON_HADRON, NUCLEON_HADRON, DELTA_HADRON };
enum quark_line { U_LINE, D_LINE };
enum polarisation { NO_POLARISATION, ALONG_X, ALONG_Y, ALONG_Z };

/* Chroma's numbers (dslash/gamma.h). C is the charge conjugation. */
enum { UNIT_GAMMA = 0, C_GAMMA5 = 5, TIME_GAMMA = 8, C_GAMMA = 10, GAMMA_5 = 15 };

/* Directions count from 0 here. Members that do not apply are zero. */
struct hadron {
    enum hadron_kind kind;
    enum quark_line line;

    /* A meson's matrix at the sink is Gamma(gamma). A baryon's diquark K is that, times (g1 + i g0) / 2 if it
     * is lowered, times (1 + diquark_parity g3) / 2 unless that parity is 0. */
    int gamma, diquark_parity;

    /* A baryon's projector T is (1 + parity g3) / 2 times the sum of 1, if it has an unpolarised part, and of
     * the spin along an axis, which is -i g0 g1 along z. */
    int parity;
    enum polarisation polarisation;

    bool is_lowered, has_unpolarised_part;
    bool has_pion_source; /* the meson's source has gamma5 already */
};

enum { MAX_DIQUARK_TERMS = SPIN_PAIRS * SPIN_PAIRS * SPIN_PAIRS };

bool has_symmetric_diquark(const struct hadron *baryon);

/* The terms of g5 W^+ g5, where varying the baryon's line changes its correlator by tr[W dS]. For U_LINE
 * their first quark is the other u and their second the d. `terms` has room for MAX_DIQUARK_TERMS. */
void list_diquark_terms(struct diquark_term *terms, int first_term[SPIN_PAIRS + 1],
                        const struct hadron *baryon);

#endif
