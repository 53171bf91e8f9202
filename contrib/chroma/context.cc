#include "context.h"

#include <cstdlib>

#if defined(QDP_IS_QDPJIT) || !(defined(ARCH_SCALAR) || defined(ARCH_PARSCALAR)) || \
    !(QDP_USE_CB2_LAYOUT || QDP_USE_LEXICO_LAYOUT)
#error "The plug-in needs a scalar or parscalar QDP++, with the layout cb2 or lexico"
#endif

#ifdef ARCH_PARSCALAR
// QMP exports this, but not every version's qmp.h declares it.
extern "C" QMP_status_t QMP_get_mpi_comm(QMP_comm_t comm, void **mpi);
#endif

namespace QuiverPlugin
{

static_assert(Nd == 4 && Nc == 3 && Ns == 4, "Quiver solves four-dimensional QCD");

static MPI_Comm chromas_ranks()
{
#ifdef ARCH_PARSCALAR
    void *mpi = nullptr;
    QMP_get_mpi_comm(QMP_comm_get_default(), &mpi);
    return *static_cast<MPI_Comm *>(mpi);
#else
    int running = 0;
    MPI_Initialized(&running);
    if (!running) {
        // Quiver starts MPI such that runs can share a node. Without options, that is all that this does.
        qv_context *unused = nullptr;
        qv_context_create_fortran(nullptr, nullptr, &unused);
        qv_context_destroy(unused);
        std::atexit([] { MPI_Finalize(); });
    }
    return MPI_COMM_SELF;
#endif
}

static void print_line(void *, int level, const char *line)
{
    std::cout << "QUIVER: " << (level == QV_LOG_WARNING ? "warning: " : "") << line << std::endl;
}

static qv_context *open_context()
{
    qv_context_options options = QV_CONTEXT_OPTIONS_INIT;
    int coordinates[4];
    for (int mu = 0; mu < 4; mu++) {
        options.lattice[mu] = Layout::lattSize()[mu];
        options.grid[mu] = Layout::logicalSize()[mu];
        coordinates[mu] = Layout::nodeCoord()[mu];
    }
    options.coordinates = coordinates;
    options.backend = std::getenv("QUIVER_BACKEND");
    options.log = print_line;
    qv_context *opened = nullptr;
    if (qv_context_create(chromas_ranks(), &options, &opened))
        fail(qv_message(opened));
    qv_context_info info = QV_CONTEXT_INFO_INIT;
    qv_context_describe(opened, &info);
    QDPIO::cout << "QUIVER: version " << qv_version() << " on " << info.device << ", " << info.threads
                << " threads per rank" << std::endl;
    return opened;
}

qv_context *context()
{
    static qv_context *const opened = open_context();
    return opened;
}

const qv_layout *layout()
{
#if QDP_USE_CB2_LAYOUT
    const qv_order order = QV_EVEN_ODD;
#else
    const qv_order order = QV_LEXICOGRAPHIC;
#endif
    static const qv_layout of_qdp = {sizeof of_qdp, order,
                                     sizeof(REAL) == sizeof(float) ? QV_SINGLE : QV_DOUBLE, QV_HOST, 0};
    return &of_qdp;
}

void fail(const std::string &message)
{
    QDPIO::cerr << "QUIVER_INVERTER: error: " << message << std::endl;
    QDP_abort(1);
    std::abort();
}

void check(qv_status status)
{
    if (status)
        fail(qv_message(context()));
}

} // namespace QuiverPlugin
