#include "operator.h"

#include <cmath>
#include <eoprec_linop.h>
#include <limits>
#include <random>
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

// From a source v at x, the site x - mu gets -c/2 w with w = (1 - gamma_mu) U v. Each gamma_mu changes the
// chirality and v has only one, so no w vanishes. The links that end at x = (1, 1, 1, 1) cross no boundary.
// With an extent of 2 the other term arrives too, but is orthogonal to w. Time is the direction with c = 1,
// and the last such. Returns the sum of the four c.
double measure_hopping(qv_action &action, const Blocks &blocks, const Links &links)
{
    multi1d<int> x(4);
    x = 1;
    Fermion v = zero;
    v.elem().elem(0).elem(0).real() = 1;
    LatticeFermion source = zero;
    pokeSite(source, v, x);
    const LatticeFermion hopped = blocks.hop(source);
    const double rounding = 100 * std::numeric_limits<REAL>::epsilon();
    double c[4];
    int time = 3;
    for (int mu = 3; mu >= 0; mu--) {
        multi1d<int> behind = x;
        behind[mu] = 0;
        const Fermion moved = ColorMatrix(peekSite(links[mu], behind)) * v;
        const Fermion w = moved - Gamma(1 << mu) * moved, found = peekSite(hopped, behind);
        c[mu] = -2 * toDouble(real(innerProduct(w, found))) / toDouble(norm2(w));
        time = std::abs(c[mu] - 1) < std::abs(c[time] - 1) - rounding ? mu : time;
    }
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
                std::abs(off_diagonal) < 100 * std::numeric_limits<REAL>::epsilon() * toDouble(norm2(first)))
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

// On every site, and on noise of our own, so that Chroma's random numbers stay as they would be.
void compare(const Operator &ours, const LinearOperator<LatticeFermion> &chromas)
{
    LatticeFermion noise, wanted = zero, found = zero;
    std::minstd_rand generator(1 + Layout::nodeNumber());
    for (int site = 0; site < Layout::sitesOnNode(); site++) {
        for (int n = 0; n < 12; n++) {
            const auto bits = generator();
            noise.elem(site).elem(n / 3).elem(n % 3) =
                RComplex<REAL>(bits & 256 ? 1 : -1, bits & 512 ? 1 : -1);
        }
    }
    chromas(wanted, noise, PLUS);
    const auto in = new_field(1), out = new_field(1);
    put(in.get(), &noise, 1);
    check(qv_operator_apply(ours.handle.get(), ours.form, 0, out.get(), in.get()));
    get(&found, 1, out.get(), chromas.subset());
    LatticeReal errors = zero;
    errors[chromas.subset()] = localNorm2(found - wanted);
    const double mean = toDouble(norm2(wanted, chromas.subset())) / Layout::vol();
    const double worst = std::sqrt(toDouble(globalMax(errors)) / mean);
    if (!(worst < 1e4 * std::numeric_limits<REAL>::epsilon()) || !std::isfinite(toDouble(sum(errors))))
        fail("the action is not Wilson's or the clover action, or has TwistedM or a boundary condition that "
             "acts on the fermions: its operator differs from Quiver's by " +
             std::to_string(worst));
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

    qv_gauge *gauge = nullptr;
    qv_operator *op = nullptr;
    const void *const arrays[] = {&links[0].elem(0), &links[1].elem(0), &links[2].elem(0), &links[3].elem(0)};
    check(qv_gauge_create(context(), &gauge));
    check(qv_gauge_import(gauge, arrays, layout()));
    check(qv_operator_create(gauge, &action, &op));
    qv_gauge_destroy(gauge);
    Operator adopted = {blocks.form(), {op, qv_operator_destroy}};
    compare(adopted, chromas);
    return adopted;
}

} // namespace QuiverPlugin
