// Registers QUIVER_INVERTER with Chroma's factories of propagator, normal-equation and multi-shift solvers,
// and with that of five-dimensional propagator solvers.
#include "operator.h"
#include "settings.h"

#include <actions/ferm/invert/multi_syssolver_mdagm_factory.h>
#include <actions/ferm/invert/syssolver_linop_factory.h>
#include <actions/ferm/invert/syssolver_mdagm_factory.h>
#include <algorithm>
#include <cmath>
#include <lmdagm.h>
#include <map>
#include <memory>

namespace QuiverPlugin
{
namespace
{

using State = Handle<FermState<LatticeFermion, Links, Links>>;
using ChromaOperator = Handle<LinearOperator<LatticeFermion>>;
using ChromaWalls = Handle<LinearOperatorArray<LatticeFermion>>;

using Results = std::vector<SystemSolverResults_t>;

SystemSolverResults_t worst_of(const Results &results)
{
    SystemSolverResults_t worst;
    for (const SystemSolverResults_t &each : results) {
        worst.n_count = std::max(worst.n_count, each.n_count);
        worst.resid = std::max(toDouble(worst.resid), toDouble(each.resid));
    }
    return worst;
}

// It lasts for the run, through all changes of links and mass. NULL if a rank's lattice allows none.
qv_multigrid *shared_multigrid(const Settings &settings)
{
    static std::map<std::string, qv_multigrid *> by_name;
    if (!by_name.count(settings.subspace)) {
        qv_multigrid_options options = QV_MULTIGRID_OPTIONS_INIT;
        options.precision = settings.precision;
        const qv_status status = qv_multigrid_create(context(), &options, &by_name[settings.subspace]);
        if (status == QV_BAD_INPUT)
            QDPIO::cout << "QUIVER: there is no multigrid, since " << qv_message(context()) << std::endl;
        else
            check(status);
    }
    return by_name[settings.subspace];
}

// What all kinds of solver share.
class Engine
{
  public:
    Engine(XMLReader &xml, const std::string &path, Operator adopted, qv_equations equations)
        : settings(xml, path), op(std::move(adopted))
    {
        if (equations != QV_SHIFTED && settings.tolerances.size() > 1)
            fail("only a multi-shift solver takes several tolerances");
        if (equations != QV_PLAIN && settings.stop == QV_STOP_SLICES)
            fail("<stop>slices</stop> is for propagators only");
        options.form = op.form;
        options.equations = equations;
        options.method = equations == QV_SHIFTED || op.slices > 1 ? QV_CG : settings.method;
        options.precision = settings.precision;
        options.tolerance = settings.tolerances[0];
        options.max_iterations = settings.max_iterations;
        options.stop = settings.stop;
        options.slice_direction = settings.slice_direction;
        options.use_guess = equations != QV_SHIFTED;
        options.expected_columns = equations == QV_PLAIN ? Ns * Nc : 0;
        if (options.method == QV_MULTIGRID && !settings.subspace.empty()) {
            options.multigrid = shared_multigrid(settings);
            options.method = options.multigrid ? QV_MULTIGRID : QV_METHOD_AUTO;
            options.precision = QV_PRECISION_AUTO;
        }
    }

    // A solution for each source; or, with `shifts`, one source and a solution for each of them from number
    // `first` on. Each solution has its results.
    Results solve(const Solutions &psi, const Sources &chi, const double *shifts = nullptr, int first = 0)
    {
        StopWatch clock;
        clock.start();
        const int count = static_cast<int>(psi.size());
        prepare(count);
        b->put(chi);
        if (options.use_guess)
            x->put({psi.begin(), psi.end()});
        std::vector<double> tolerances(count, options.tolerance);
        if (settings.tolerances.size() > 1)
            std::copy_n(settings.tolerances.begin() + first, count, tolerances.begin());
        const qv_status status =
            shifts ? qv_solve_shifted(solver.get(), x->handle(), b->handle(), shifts, tolerances.data())
                   : qv_solve(solver.get(), x->handle(), b->handle());

        Results results(count);
        double worst = 0;
        for (int c = 0; c < count; c++) {
            qv_result result = QV_RESULT_INIT;
            qv_solver_result(solver.get(), c, &result);
            if (status != QV_NOT_CONVERGED || !(result.residual <= settings.slack * tolerances[c]))
                check(status);
            results[c].n_count = result.iterations;
            worst = std::max(worst, result.residual);
            results[c].resid = result.residual * norm_of(chi[shifts ? 0 : c]);
        }
        if (status) {
            const std::string miss = qv_message(context());
            if (!slices_are_within_slack())
                fail(miss);
            QDPIO::cout << "QUIVER: warning: RsdToleranceFactor allows that " << miss << std::endl;
        }
        x->get(psi, op.subset());
        clock.stop();
        const int iterations = worst_of(results).n_count;
        QDPIO::cout << "QUIVER: " << qv_solver_describe(solver.get()) << ": " << iterations
                    << " iterations, true relative residual " << worst << ", " << clock.getTimeInSeconds()
                    << " s" << (count > 1 ? ", " + std::to_string(count) + " columns" : "") << std::endl;
        if (options.multigrid && iterations >= settings.refresh_at) {
            QDPIO::cout << "QUIVER: refreshing the subspace " << settings.subspace << std::endl;
            check(qv_multigrid_refresh(options.multigrid, op.handle.get()));
        }
        return results;
    }

    const Settings settings;
    const Operator op;

  private:
    double norm_of(const LatticeFermion *column) const
    {
        double square = 0;
        for (int s = 0; s < op.slices; s++)
            square += toDouble(norm2(column[s], op.subset()));
        return std::sqrt(square);
    }

    // A result's residual is the whole lattice's. So a solver with the wider tolerance judges the slices of
    // x.
    bool slices_are_within_slack()
    {
        if (options.equations != QV_PLAIN || options.stop == QV_STOP_LATTICE)
            return true;
        if (settings.slack <= 1)
            return false;
        qv_solver_options lenient = options;
        lenient.tolerance = std::min(settings.slack * options.tolerance, 0.5);
        lenient.method = op.slices > 1 ? QV_CG : QV_BICGSTAB;
        lenient.max_iterations = 1;
        qv_solver *made = nullptr;
        check(qv_solver_create(op.handle.get(), &lenient, &made));
        const Owned<qv_solver> judge{made, qv_solver_destroy};
        return qv_solve(judge.get(), x->handle(), b->handle()) == QV_OK;
    }

    // A wider solver serves too, and keeps its set-up.
    void prepare(int columns)
    {
        if (columns != field_columns) {
            x.reset(new Field(op.handle.get(), op.slices, columns));
            b.reset(new Field(op.handle.get(), op.slices, options.equations == QV_SHIFTED ? 1 : columns));
            field_columns = columns;
        }
        if (solver && columns <= options.columns)
            return;
        qv_solver *made = nullptr;
        options.columns = columns;
        solver.reset();
        check(qv_solver_create(op.handle.get(), &options, &made));
        solver.reset(made);
    }

    qv_solver_options options = QV_SOLVER_OPTIONS_INIT;
    std::unique_ptr<Field> x, b;
    int field_columns = 0;
    Owned<qv_solver> solver{nullptr, qv_solver_destroy};
};

// `Base` is one of Chroma's kinds of solver, whose calls are all const, and `Chromas` its kind of operator.
template <typename Base, qv_equations equations, typename Chromas = ChromaOperator> class Solver : public Base
{
  public:
    Solver(XMLReader &xml, const std::string &path, const State &state, const Chromas &chromas)
        : chromas(chromas), engine(xml, path, adopt_operator(*chromas, state->getLinks()), equations)
    {
    }

    const Subset &subset() const override
    {
        return chromas->subset();
    }

  protected:
    const Chromas chromas;
    mutable Engine engine;
};

struct PropagatorSolver : Solver<LinOpSystemSolver<LatticeFermion>, QV_PLAIN> {
    using Solver::Solver;

    SystemSolverResults_t operator()(LatticeFermion &psi, const LatticeFermion &chi) const override
    {
        return engine.solve({&psi}, {&chi})[0];
    }

    // Chroma's branch devel has this call, which its releases lack. So it cannot say `override`.
    // NOLINTNEXTLINE(modernize-use-override)
    Results operator()(const std::vector<std::shared_ptr<LatticeFermion>> &psi,
                       const std::vector<std::shared_ptr<const LatticeFermion>> &chi) const
    {
        if (psi.size() != chi.size())
            fail("the sources and the solutions differ in number");
        const size_t batch = Ns * Nc;
        Results all;
        for (size_t first = 0; first < psi.size(); first += batch) {
            Solutions solutions;
            Sources sources;
            for (size_t c = first; c < std::min(psi.size(), first + batch); c++) {
                solutions.push_back(psi[c].get());
                sources.push_back(chi[c].get());
            }
            const Results part = engine.solve(solutions, sources);
            all.insert(all.end(), part.begin(), part.end());
        }
        return all;
    }
};

struct WallSolver : Solver<LinOpSystemSolverArray<LatticeFermion>, QV_PLAIN, ChromaWalls> {
    using Solver::Solver;

    int size() const override
    {
        return chromas->size();
    }

    SystemSolverResults_t operator()(multi1d<LatticeFermion> &psi,
                                     const multi1d<LatticeFermion> &chi) const override
    {
        if (psi.size() != size() || chi.size() != size())
            fail("a source or its solution does not have the action's " + std::to_string(size()) + " slices");
        return engine.solve({&psi[0]}, {&chi[0]})[0];
    }
};

struct NormalSolver : Solver<MdagMSystemSolver<LatticeFermion>, QV_NORMAL> {
    using Solver::Solver;

    SystemSolverResults_t operator()(LatticeFermion &psi, const LatticeFermion &chi) const override
    {
        return engine.solve({&psi}, {&chi})[0];
    }

    SystemSolverResults_t operator()(LatticeFermion &psi, const LatticeFermion &chi,
                                     AbsChronologicalPredictor4D<LatticeFermion> &predictor) const override
    {
        predictor(psi, MdagMLinOp<LatticeFermion>(chromas), chi);
        const SystemSolverResults_t results = engine.solve({&psi}, {&chi})[0];
        predictor.newVector(psi);
        return results;
    }
};

struct ShiftedSolver : Solver<MdagMMultiSystemSolver<LatticeFermion>, QV_SHIFTED> {
    using Solver::Solver;

    SystemSolverResults_t operator()(multi1d<LatticeFermion> &psi, const multi1d<Real> &shifts,
                                     const LatticeFermion &chi) const override
    {
        const int count = shifts.size(), tolerances = static_cast<int>(engine.settings.tolerances.size());
        if (tolerances != 1 && tolerances != count)
            fail("there are " + std::to_string(tolerances) + " tolerances for " + std::to_string(count) +
                 " shifts");
        if (psi.size() < count)
            psi.resize(count);
        std::vector<double> values(count);
        for (int c = 0; c < count; c++) {
            values[c] = toDouble(shifts[c]);
            psi[c] = zero;
        }
        SystemSolverResults_t all;
        for (int first = 0; first < count; first += QV_MAX_COLUMNS) {
            Solutions batch;
            for (int c = first; c < std::min<int>(count, first + QV_MAX_COLUMNS); c++)
                batch.push_back(&psi[c]);
            const SystemSolverResults_t part = worst_of(engine.solve(batch, {&chi}, &values[first], first));
            all.n_count += part.n_count;
            all.resid = std::max(toDouble(all.resid), toDouble(part.resid));
        }
        return all;
    }
};

template <typename Base, typename Made, typename Chromas = ChromaOperator>
Base *create(XMLReader &xml, const std::string &path, State state, Chromas chromas)
{
    return new Made(xml, path, state, chromas);
}

// Linking the object is all that a program needs to do.
const char *const name = "QUIVER_INVERTER";
[[maybe_unused]] const bool registered =
    TheLinOpFermSystemSolverFactory::Instance().registerObject(
        name, create<LinOpSystemSolver<LatticeFermion>, PropagatorSolver>) &&
    TheLinOpFermSystemSolverArrayFactory::Instance().registerObject(
        name, create<LinOpSystemSolverArray<LatticeFermion>, WallSolver, ChromaWalls>) &&
    TheMdagMFermSystemSolverFactory::Instance().registerObject(
        name, create<MdagMSystemSolver<LatticeFermion>, NormalSolver>) &&
    TheMdagMFermMultiSystemSolverFactory::Instance().registerObject(
        name, create<MdagMMultiSystemSolver<LatticeFermion>, ShiftedSolver>);

} // namespace
} // namespace QuiverPlugin
