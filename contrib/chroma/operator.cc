// Chroma's Wilson and clover operators as Quiver's.
#include "probes.h"

#include <cmath>
#include <eoprec_linop.h>
#include <seoprec_linop.h>
#include <vector>

namespace QuiverPlugin
{
namespace
{

// The blocks of M by parity, whichever form Chroma has.
struct Blocks {
    const LinearOperator<LatticeFermion> &whole;
    const EvenOddPrecLinearOperator<LatticeFermion, Links, Links> *asymmetric;
    const SymEvenOddPrecLinearOperator<LatticeFermion, Links, Links> *symmetric;

    explicit Blocks(const LinearOperator<LatticeFermion> &chromas)
        : whole(chromas), asymmetric(dynamic_cast<decltype(asymmetric)>(&chromas)),
          symmetric(dynamic_cast<decltype(symmetric)>(&chromas))
    {
    }

    qv_form form() const
    {
        return asymmetric ? QV_SCHUR_ASYMMETRIC : symmetric ? QV_SCHUR_SYMMETRIC : QV_FULL;
    }

    // A v
    LatticeFermion site_term(const LatticeFermion &v) const
    {
        LatticeFermion even, odd;
        if (asymmetric) {
            asymmetric->evenEvenLinOp(even, v, PLUS);
            asymmetric->oddOddLinOp(odd, v, PLUS);
        } else if (symmetric) {
            symmetric->unprecEvenEvenLinOp(even, v, PLUS);
            symmetric->unprecOddOddLinOp(odd, v, PLUS);
        } else {
            for (int parity = 0; parity < 2; parity++) {
                LatticeFermion part = zero;
                part[rb[parity]] = v;
                whole(parity ? odd : even, part, PLUS);
            }
        }
        even[rb[1]] = odd;
        return even;
    }

    // -K v on the odd sites, for a v that is zero there.
    LatticeFermion hop(const LatticeFermion &v) const
    {
        LatticeFermion out = zero;
        if (asymmetric)
            asymmetric->oddEvenLinOp(out, v, PLUS);
        else if (symmetric)
            symmetric->unprecOddEvenLinOp(out, v, PLUS);
        else
            whole(out, v, PLUS);
        return out;
    }
};

// 1 at entry `index` of both chiralities.
Fermion unit_vector(int index)
{
    Fermion v = zero;
    for (int spin = index / 3; spin < 4; spin += 2)
        v.elem().elem(spin).elem(index % 3).real() = 1;
    return v;
}

// Time is the direction whose coefficient is 1, and the last such. Returns the sum of the four.
double measure_hopping(qv_action &action, const Blocks &blocks, const Links &links)
{
    const std::array<double, 4> c = hopping_from_probe(blocks.hop(point_probe()), links);
    int time = 3;
    for (int mu = 2; mu >= 0; mu--)
        time = std::abs(c[mu] - 1) < std::abs(c[time] - 1) - ROUNDING ? mu : time;
    action.time_direction = time;
    action.nu = c[(time + 1) % 4];
    return 1 + 3 * action.nu;
}

// Sets the twisted mass, and the mass if A has nothing else. Otherwise returns A as qv_action packs it.
std::vector<REAL> measure_site_term(qv_action &action, const Blocks &blocks, double hopping_sum)
{
    std::vector<REAL> packed;
    const size_t sites = Layout::sitesOnNode();
    for (int column = 0; column < 6; column++) {
        const LatticeFermion unit = unit_vector(column), product = blocks.site_term(unit);
        if (column == 0) {
            multi1d<int> origin(4);
            origin = 0;
            const Fermion first = peekSite(product, origin);
            action.mass = first.elem().elem(0).elem(0).real() - hopping_sum;
            action.twisted_mass = first.elem().elem(0).elem(0).imag();
            const LatticeFermion constant = first;
            const double off_diagonal =
                toDouble(norm2(first)) -
                2 * std::pow(std::hypot(action.mass + hopping_sum, action.twisted_mass), 2);
            if (toDouble(norm2(product - constant)) == 0 &&
                std::abs(off_diagonal) < ROUNDING * toDouble(norm2(first)))
                return packed;
            packed.resize(72 * sites);
        }
        for (size_t site = 0; site < sites; site++) {
            for (int chirality = 0; chirality < 2; chirality++) {
                REAL *block = &packed[72 * site + 36 * static_cast<size_t>(chirality)];
                for (int row = column; row < 6; row++) {
                    const auto &entry =
                        product.elem(static_cast<int>(site)).elem(2 * chirality + row / 3).elem(row % 3);
                    REAL *place = row == column ? block + row : block + 6 + row * (row - 1) + 2 * column;
                    place[0] = entry.real();
                    if (row > column)
                        place[1] = entry.imag();
                }
            }
        }
    }
    return packed;
}

} // namespace

Operator adopt_operator(const LinearOperator<LatticeFermion> &chromas, const Links &links)
{
    const Blocks blocks(chromas);
    qv_action action = QV_ACTION_INIT;
    action.boundary[3] = 1;
    const std::vector<REAL> site_term =
        measure_site_term(action, blocks, measure_hopping(action, blocks, links));
    action.site_term = site_term.empty() ? nullptr : site_term.data();
    action.site_term_layout = layout();

    qv_operator *op = nullptr;
    check(qv_operator_create(gauge_of(links).get(), &action, &op));
    Operator adopted = {blocks.form(), 1, {op, qv_operator_destroy}};
    compare(
        adopted,
        [&](multi1d<LatticeFermion> &out, const multi1d<LatticeFermion> &in) {
            chromas(out[0], in[0], PLUS);
        },
        "the action is not Wilson's or the clover action, or has TwistedM or a boundary condition that "
        "acts on the fermions");
    return adopted;
}

} // namespace QuiverPlugin
