// The simple vectors by which Chroma's operators are measured, and the check of what was measured.
#ifndef CONTRIB_CHROMA_PROBES_H
#define CONTRIB_CHROMA_PROBES_H

#include "operator.h"

#include <array>
#include <functional>
#include <limits>

namespace QuiverPlugin
{

constexpr double ROUNDING = 100 * std::numeric_limits<REAL>::epsilon();

// 1 in spin 0 and colour 0 at the even site (1, 1, 1, 1), and 0 elsewhere.
LatticeFermion point_probe();

// That entry of a field.
double entry_at_probe(const LatticeFermion &field);

// The c_mu of K, if `hopped` is -K times the probe on the odd sites.
std::array<double, 4> hopping_from_probe(const LatticeFermion &hopped, const Links &links);

Owned<qv_gauge> gauge_of(const Links &links);

// Of fermions with the operator's slices.
using Product = std::function<void(multi1d<LatticeFermion> &out, const multi1d<LatticeFermion> &in)>;

// Ends the run, and blames `suspects`, unless the two agree on every site.
void compare(const Operator &ours, const Product &chromas, const std::string &suspects);

} // namespace QuiverPlugin

#endif
