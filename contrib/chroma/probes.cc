#include "probes.h"

#include <cmath>
#include <random>

namespace QuiverPlugin
{
namespace
{

multi1d<int> probed_site()
{
    multi1d<int> x(4);
    x = 1;
    return x;
}

Fermion probed_spinor()
{
    Fermion v = zero;
    v.elem().elem(0).elem(0).real() = 1;
    return v;
}

// It is our own, so that Chroma's random numbers stay as they would be.
multi1d<LatticeFermion> noise_of(int slices)
{
    multi1d<LatticeFermion> noise(slices);
    std::minstd_rand generator(1 + Layout::nodeNumber());
    for (int s = 0; s < slices; s++) {
        for (int site = 0; site < Layout::sitesOnNode(); site++) {
            for (int n = 0; n < 12; n++) {
                const auto bits = generator();
                noise[s].elem(site).elem(n / 3).elem(n % 3) =
                    RComplex<REAL>(bits & 256 ? 1 : -1, bits & 512 ? 1 : -1);
            }
        }
    }
    return noise;
}

} // namespace

LatticeFermion point_probe()
{
    LatticeFermion source = zero;
    pokeSite(source, probed_spinor(), probed_site());
    return source;
}

double entry_at_probe(const LatticeFermion &field)
{
    const Fermion found = peekSite(field, probed_site());
    return found.elem().elem(0).elem(0).real();
}

// From a source v at x, the site x - mu gets -c/2 w with w = (1 - gamma_mu) U v. Each gamma_mu changes the
// chirality and v has only one, so no w vanishes. The links that end at x = (1, 1, 1, 1) cross no boundary.
// With an extent of 2 the other term arrives too, but is orthogonal to w.
std::array<double, 4> hopping_from_probe(const LatticeFermion &hopped, const Links &links)
{
    std::array<double, 4> c;
    for (int mu = 0; mu < 4; mu++) {
        multi1d<int> behind = probed_site();
        behind[mu] = 0;
        const Fermion moved = ColorMatrix(peekSite(links[mu], behind)) * probed_spinor();
        const Fermion w = moved - Gamma(1 << mu) * moved, found = peekSite(hopped, behind);
        c[mu] = -2 * toDouble(real(innerProduct(w, found))) / toDouble(norm2(w));
    }
    return c;
}

Owned<qv_gauge> gauge_of(const Links &links)
{
    qv_gauge *gauge = nullptr;
    const void *const arrays[] = {&links[0].elem(0), &links[1].elem(0), &links[2].elem(0), &links[3].elem(0)};
    check(qv_gauge_create(context(), &gauge));
    check(qv_gauge_import(gauge, arrays, layout()));
    return {gauge, qv_gauge_destroy};
}

void compare(const Operator &ours, const Product &chromas, const std::string &suspects)
{
    const multi1d<LatticeFermion> noise = noise_of(ours.slices);
    multi1d<LatticeFermion> wanted(ours.slices), found(ours.slices);
    wanted = zero;
    found = zero;
    chromas(wanted, noise);
    Field in(ours.handle.get(), ours.slices, 1), out(ours.handle.get(), ours.slices, 1);
    in.put({&noise[0]});
    check(qv_operator_apply(ours.handle.get(), ours.form, 0, out.handle(), in.handle()));
    out.get({&found[0]}, ours.subset());
    LatticeReal errors = zero;
    for (int s = 0; s < ours.slices; s++)
        errors[ours.subset()] += localNorm2(found[s] - wanted[s]);
    const double mean = toDouble(norm2(wanted, ours.subset())) / Layout::vol();
    const double worst = std::sqrt(toDouble(globalMax(errors)) / mean);
    if (!(worst < 100 * ROUNDING) || !std::isfinite(toDouble(sum(errors))))
        fail(suspects + ": its operator differs from Quiver's by " + std::to_string(worst));
}

} // namespace QuiverPlugin
