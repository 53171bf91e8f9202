/* Moves a quark's end along a straight line of links. */
#ifndef PHYSICS_QUARKS_DISPLACEMENT_H
#define PHYSICS_QUARKS_DISPLACEMENT_H

#include "physics/quarks/quark_smearing.h"

/* The quark stands `length` sites from its hadron, toward larger coordinates if that is positive. For one
 * site, a sink takes U_mu(x) psi(x + mu), and a source U_mu(x - mu)^+ psi(x - mu). No boundary sign is used.
 */
struct displacement {
    int direction, length;
    /* A source is displaced and then smeared, and a sink smeared and then displaced, unless: */
    bool is_in_reverse_order;
};

enum quark_end { SOURCE_END, SINK_END };

/* Collective. Smears and displaces the first `count` columns of a field in double precision. Either may be
 * none. `out` is not `in`. */
int smear_and_displace(struct field *out, const struct field *in, int count, enum quark_end end,
                       const struct gaussian *gaussian, const struct displacement *displacement,
                       const struct gauge *gauge, struct domain *domain);

#endif
