// Chroma's operator as Quiver's. A solver is told nothing of its action, so the operator is measured: the
// site term and the hopping coefficients are read off its products with simple vectors. The result is then
// compared with it, which refuses every action that is not of this kind.
#ifndef CONTRIB_CHROMA_OPERATOR_H
#define CONTRIB_CHROMA_OPERATOR_H

#include "context.h"

#include <linearop.h>

namespace QuiverPlugin
{

using Links = multi1d<LatticeColorMatrix>;

struct Operator {
    qv_form form;
    Owned<qv_operator> handle;
};

// `links` are the fermion state's, with its smearing and boundary conditions.
Operator adopt_operator(const LinearOperator<LatticeFermion> &chromas, const Links &links);

} // namespace QuiverPlugin

#endif
