// Chroma's operator as Quiver's. A solver is told nothing of its action, so the operator is measured: the
// site term and the hopping coefficients are read off its products with simple vectors. The result is then
// compared with it, which refuses every action that is not of this kind.
#ifndef CONTRIB_CHROMA_OPERATOR_H
#define CONTRIB_CHROMA_OPERATOR_H

#include "field.h"

#include <linearop.h>

namespace QuiverPlugin
{

using Links = multi1d<LatticeColorMatrix>;

struct Operator {
    qv_form form;
    int slices; // of the fifth dimension, or 1
    Owned<qv_operator> handle;

    const Subset &subset() const
    {
        return form == QV_FULL ? all : rb[1];
    }
};

// `links` are the fermion state's, with its smearing and boundary conditions.
Operator adopt_operator(const LinearOperator<LatticeFermion> &chromas, const Links &links);
Operator adopt_operator(const LinearOperatorArray<LatticeFermion> &chromas, const Links &links);

} // namespace QuiverPlugin

#endif
