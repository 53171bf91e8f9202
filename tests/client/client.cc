// A framework's use of quiver.h: QDP++'s order of sites, a communicator and rank map of its own, its own site
// term, and its own operator as the judge. With SIMULATED_DEVICE its arrays are on a GPU of its choice.
//   client [SPARE]   the first SPARE ranks stay out
#include "wilson.h"

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <string>
#ifdef SIMULATED_DEVICE
#include <cuda_runtime_api.h>
extern "C" {
#include "tests/simulated/control.h"
}
#endif

namespace
{

qv_context *context;
MPI_Comm team;
std::vector<int> own_sites; // by QDP++'s number

void expect(bool holds, const std::string &what)
{
    if (holds)
        return;
    std::fprintf(stderr, "client: FAILED: %s\n", what.c_str());
    MPI_Abort(MPI_COMM_WORLD, 1);
}

void check(qv_status status)
{
    expect(status == QV_OK, qv_message(context));
#ifdef SIMULATED_DEVICE
    int current = -1;
    expect(!cudaGetDevice(&current) && current == 2, "the current GPU is as it was");
#endif
}

// Numbers where Quiver is to find them.
template <typename Real> struct Array {
    std::vector<Real> numbers;
    void *address;

#ifdef SIMULATED_DEVICE
    static const qv_memory memory = QV_DEVICE;
    explicit Array(std::vector<Real> given) : numbers(std::move(given)), address(nullptr)
    {
        cudaSetDevice(1);
        cudaMalloc(&address, bytes());
        cudaMemcpy(address, numbers.data(), bytes(), cudaMemcpyHostToDevice);
        cudaSetDevice(2);
    }
    ~Array()
    {
        cudaFree(address);
    }
    void fetch()
    {
        cudaMemcpy(numbers.data(), address, bytes(), cudaMemcpyDeviceToHost);
    }
    size_t bytes() const
    {
        return numbers.size() * sizeof(Real);
    }
#else
    static const qv_memory memory = QV_HOST;
    explicit Array(std::vector<Real> given) : numbers(std::move(given)), address(numbers.data()) {}
    void fetch() {}
#endif
    Array(const Array &) = delete;

    static qv_layout layout(qv_order order = QV_EVEN_ODD)
    {
        return {sizeof(qv_layout), order, sizeof(Real) == sizeof(float) ? QV_SINGLE : QV_DOUBLE, memory, 0};
    }
};

template <typename Real, typename Record> std::vector<Real> own_part(const std::vector<Record> &whole)
{
    std::vector<Real> numbers;
    for (int site : own_sites)
        for (Complex z : whole[site])
            numbers.insert(numbers.end(), {static_cast<Real>(z.real()), static_cast<Real>(z.imag())});
    return numbers;
}

// The ranks run backwards through the grid, with t fastest.
void open_context(const Wilson &wilson, int rank, int ranks)
{
    qv_context_options options = QV_CONTEXT_OPTIONS_INIT;
    const int grid[4] = {1, ranks / 4 + 1, 1, ranks > 1 ? 2 : 1};
    const int coordinates[4] = {0, (ranks - 1 - rank) / 2, 0, (ranks - 1 - rank) % 2};
    int local[4];
    for (int mu = 0; mu < 4; mu++) {
        options.lattice[mu] = wilson.extent[mu];
        options.grid[mu] = grid[mu];
        local[mu] = wilson.extent[mu] / grid[mu];
    }
    options.coordinates = coordinates;
#ifdef SIMULATED_DEVICE
    const int gpu = 1;
    simulated.gpus = 3;
    cudaSetDevice(2);
    options.backend = "cuda";
    options.gpu = &gpu;
#endif
    check(qv_context_create(team, &options, &context));
    for (int parity = 0; parity < 2; parity++) {
        for (int site = 0; site < wilson.volume; site++) {
            const Point x = wilson.point(site);
            if ((x[0] + x[1] + x[2] + x[3]) % 2 == parity && x[1] / local[1] == coordinates[1] &&
                x[3] / local[3] == coordinates[3])
                own_sites.push_back(site);
        }
    }
}

template <typename Real> qv_operator *make_operator(const Wilson &wilson)
{
    std::vector<Real> packed;
    for (int site : own_sites) {
        for (const Block &block : wilson.blocks[site]) {
            for (int row = 0; row < 6; row++)
                packed.push_back(static_cast<Real>(block[row][row].real()));
            for (int row = 1; row < 6; row++)
                for (int k = 0; k < row; k++)
                    packed.insert(packed.end(), {static_cast<Real>(block[row][k].real()),
                                                 static_cast<Real>(block[row][k].imag())});
        }
    }
    const Array<Real> site_term(packed), x(own_part<Real>(wilson.links[0])),
        y(own_part<Real>(wilson.links[1])), z(own_part<Real>(wilson.links[2])),
        t(own_part<Real>(wilson.links[3]));
    const void *const links[] = {x.address, y.address, z.address, t.address};
    const qv_layout layout = Array<Real>::layout();
    qv_action action = QV_ACTION_INIT;
    action.boundary[3] = 1;
    action.time_direction = 3;
    action.xi0 = 2;
    action.scaled_links = 1;
    action.site_term = site_term.address;
    action.site_term_layout = &layout;
    qv_gauge *gauge = nullptr;
    qv_operator *op = nullptr;
    check(qv_gauge_create(context, &gauge));
    check(qv_gauge_import(gauge, links, &layout));
    check(qv_operator_create(gauge, &action, &op));
    qv_gauge_destroy(gauge);
    return op;
}

// The even-odd forms get the odd half of the same array.
template <typename Real> void put(qv_field *field, const Vector &v, qv_form form)
{
    const Array<Real> array(own_part<Real>(v));
    const qv_layout layout = array.layout(form == QV_FULL ? QV_EVEN_ODD : QV_ODD_SITES);
    const void *const column =
        static_cast<Real *>(array.address) + (form == QV_FULL ? 0 : array.numbers.size() / 2);
    check(qv_field_import(field, &column, &layout));
}

// Through one array, in which each site's columns lie side by side.
std::vector<Vector> get(const qv_field *field, size_t columns, int volume)
{
    Array<double> array(std::vector<double>(own_sites.size() * columns * 24));
    qv_layout layout = array.layout();
    layout.stride = columns * sizeof(Spinor);
    std::vector<void *> starts(columns);
    for (size_t c = 0; c < columns; c++)
        starts[c] = static_cast<Spinor *>(array.address) + c;
    check(qv_field_export(field, starts.data(), &layout));
    array.fetch();
    std::vector<Vector> whole(columns, Vector(volume));
    for (size_t c = 0; c < columns; c++) {
        for (size_t n = 0; n < own_sites.size(); n++)
            std::memcpy(static_cast<void *>(&whole[c][own_sites[n]]), &array.numbers[(n * columns + c) * 24],
                        sizeof(Spinor));
        MPI_Allreduce(MPI_IN_PLACE, whole[c].data(), 24 * volume, MPI_DOUBLE, MPI_SUM, team);
    }
    return whole;
}

template <typename Real> void test_form(const Wilson &wilson, const qv_operator *op, qv_form form)
{
    std::mt19937 generator(2);
    Vector source(wilson.volume);
    for (Spinor &spinor : source)
        for (Complex &z : spinor)
            z = noise(generator);
    const std::string name = "form " + std::to_string(form);
    const Vector wanted = form == QV_FULL ? source : wilson.on_parity(source, 1);
    qv_field *b = nullptr, *x = nullptr, *three = nullptr;
    check(qv_field_create(context, 1, &b));
    check(qv_field_create(context, 1, &x));
    check(qv_field_create(context, 3, &three));
    put<Real>(b, source, form);
    for (bool adjoint : {false, true}) {
        check(qv_operator_apply(op, form, adjoint, x, b));
        expect(norm(add(get(x, 1, wilson.volume)[0], -1, wilson.apply(form, adjoint, source))) <
                   1e-14 * norm(wanted),
               name + " applies");
    }

    for (qv_equations equations : {QV_PLAIN, QV_NORMAL, QV_SHIFTED}) {
        const bool shifted = equations == QV_SHIFTED;
        const double shifts[] = {0.5, 0.01, 3}, tolerances[] = {1e-6, 1e-11, 1e-9};
        qv_solver_options options = QV_SOLVER_OPTIONS_INIT;
        options.columns = shifted ? 3 : 1;
        options.form = form;
        options.equations = equations;
        qv_solver *solver = nullptr;
        check(qv_solver_create(op, &options, &solver));
        check(shifted ? qv_solve_shifted(solver, three, b, shifts, tolerances) : qv_solve(solver, x, b));
        const std::vector<Vector> solutions = get(shifted ? three : x, options.columns, wilson.volume);
        for (int c = 0; c < options.columns; c++) {
            Vector product = wilson.apply(form, false, solutions[c]);
            if (equations != QV_PLAIN)
                product = add(wilson.apply(form, true, product), shifted ? shifts[c] : 0, solutions[c]);
            const double residual = norm(add(product, -1, wanted)) / norm(wanted);
            qv_result result = QV_RESULT_INIT;
            qv_solver_result(solver, c, &result);
            expect(residual <= (shifted ? tolerances[c] : options.tolerance) &&
                       std::abs(residual - result.residual) < 2e-15,
                   name + " solves equations " + std::to_string(equations));
        }
        qv_solver_destroy(solver);
    }
    for (qv_field *field : {b, x, three})
        qv_field_destroy(field);
}

template <typename Real> void test_precision(const Wilson &wilson)
{
    qv_operator *op = make_operator<Real>(wilson);
    for (qv_form form : {QV_FULL, QV_SCHUR_ASYMMETRIC, QV_SCHUR_SYMMETRIC})
        test_form<Real>(wilson, op, form);
    qv_operator_destroy(op);
}

} // namespace

int main(int argc, char **argv)
{
    int threading, rank, ranks;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &threading);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_split(MPI_COMM_WORLD,
                   rank < (argc > 1 ? std::strtol(argv[1], nullptr, 10) : 0) ? MPI_UNDEFINED : 0, rank,
                   &team);
    if (team != MPI_COMM_NULL) {
        MPI_Comm_rank(team, &rank);
        MPI_Comm_size(team, &ranks);
        const Wilson wilson({4, 4, 4, 8});
        open_context(wilson, rank, ranks);
        test_precision<double>(wilson);
        test_precision<float>(wilson);
        qv_context_destroy(context);
        check(QV_OK);
        if (rank == 0)
            std::printf("client: passed on %d ranks\n", ranks);
        MPI_Comm_free(&team);
    }
    MPI_Finalize();
}
