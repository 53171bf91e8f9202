// Chroma's DWF and NEF as Quiver's M = D_W (b + c S) + 1 - S, with D_W = d - K.
#include "probes.h"

#include <cmath>
#include <eoprec_linop.h>

namespace QuiverPlugin
{
namespace
{

using Whole = LinearOperatorArray<LatticeFermion>;
using EvenOdd = EvenOddPrecLinearOperatorArray<LatticeFermion, Links, Links>;

// M times the probe on one slice.
multi1d<LatticeFermion> response(const Whole &chromas, int slice)
{
    multi1d<LatticeFermion> source(chromas.size()), product(chromas.size());
    source = zero;
    source[slice] = point_probe();
    if (const auto *even_odd = dynamic_cast<const EvenOdd *>(&chromas))
        even_odd->unprecLinOp(product, source, PLUS);
    else
        chromas(product, source, PLUS);
    return product;
}

// The one whose coefficient the other three do not share, or t if all are alike.
int time_direction_of(const std::array<double, 4> &hopping)
{
    for (int mu = 0; mu < 3; mu++) {
        const auto is_like = [&](int nu) { return std::abs(hopping[nu % 4] / hopping[mu] - 1) < ROUNDING; };
        if (!is_like(mu + 1) && !is_like(mu + 2))
            return mu;
    }
    return 3;
}

// The probe v has the chirality that S moves to the next slice. So from slice 0, that slice gets
// (b D_W + 1) v and slice 1 gets (c D_W - 1) v. From the last slice, slice 0 gets -mass times the latter.
qv_mobius_action measure(const Whole &chromas, const Links &links)
{
    const multi1d<LatticeFermion> first = response(chromas, 0), last = response(chromas, chromas.size() - 1);
    const std::array<double, 4> with_b = hopping_from_probe(first[0], links),
                                with_c = hopping_from_probe(first[1], links);
    const int time = time_direction_of(with_b);
    qv_mobius_action action = QV_MOBIUS_ACTION_INIT;
    action.ls = chromas.size();
    action.boundary[3] = 1;
    action.time_direction = time;
    action.b = with_b[time];
    action.c = with_c[time];
    if (std::abs(std::abs(action.c / action.b) - 1) < ROUNDING) // Borici's b = c is just within the limits
        action.c = std::copysign(action.b, action.c);
    action.nu = with_b[(time + 1) % 4] / action.b;
    action.m5 = 1 + 3 * action.nu - (entry_at_probe(first[0]) - 1) / action.b;
    action.mass = -toDouble(innerProductReal(first[1], last[0])) / toDouble(norm2(first[1]));
    return action;
}

} // namespace

Operator adopt_operator(const Whole &chromas, const Links &links)
{
    const std::string suspects =
        "the action is not DWF or NEF, or has a boundary condition that acts on the fermions";
    if (chromas.size() < 2)
        fail(suspects);
    const qv_mobius_action action = measure(chromas, links);
    qv_operator *op = nullptr;
    if (qv_operator_create_mobius(gauge_of(links).get(), &action, &op))
        fail(std::string("the five-dimensional action cannot be served as DWF or NEF: ") +
             qv_message(context()));
    Operator adopted = {dynamic_cast<const EvenOdd *>(&chromas) ? QV_SCHUR_ASYMMETRIC : QV_FULL,
                        action.ls,
                        {op, qv_operator_destroy}};
    compare(
        adopted,
        [&](multi1d<LatticeFermion> &out, const multi1d<LatticeFermion> &in) { chromas(out, in, PLUS); },
        suspects);
    return adopted;
}

} // namespace QuiverPlugin
