/* Quiver solves the Dirac equation M x = b of Wilson-clover, staggered and domain-wall quarks, on a lattice
 * that is split over MPI ranks.
 *
 * - Every call that returns a qv_status is collective over the context's ranks and gives all of them the same
 *   status; qv_message then says what went wrong. Numbers, choices and paths must be the same on all ranks,
 *   which is checked. Only a rank whose handles are all NULL cannot tell the others: it returns QV_BAD_INPUT
 *   at once.
 * - The library never exits, prints nothing itself, and has no global state. Contexts are independent, and
 *   each serves one thread at a time. A call leaves MPI, and the thread's current CUDA device, as they were.
 * - Destroy the context last, and a solver before its operator, multigrid set-up and eigenspace. An operator
 * that shares links goes before its model. Other handles may go in any order. Destroying NULL does nothing.
 * - Start each struct from its _INIT macro. Its `size` lets later versions add members at the end. No call
 *   keeps a pointer to a caller's struct or array.
 * - Directions 0 to 3 are x, y, z, t. A site is even if the sum of its coordinates is.
 * - M = A - K, where the site term A holds the mass and the clover term, and K hops between the parities. For
 *   Wilson quarks the operator, the gamma matrices (DeGrand-Rossi) and the normalisation are Chroma's. For
 *   staggered quarks they are MILC's. */
#ifndef QUIVER_H
#define QUIVER_H

#include <mpi.h>
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum {
    QV_OK = 0,
    QV_MACHINE_FAILED = 1, /* memory, a device, a write */
    QV_BAD_INPUT = 2,      /* an argument or a file */
    QV_NOT_CONVERGED = 3,
    QV_CANCELLED = 4 /* by a monitor */
} qv_status;

typedef struct qv_context qv_context;       /* a lattice on a set of ranks and their devices */
typedef struct qv_gauge qv_gauge;           /* links */
typedef struct qv_operator qv_operator;     /* M for one action and one set of links */
typedef struct qv_field qv_field;           /* a batch of quark fields, its columns, in double precision */
typedef struct qv_multigrid qv_multigrid;   /* multigrid's set-up, for any operator of its context */
typedef struct qv_eigenspace qv_eigenspace; /* an operator's lowest eigenpairs */
typedef struct qv_solver qv_solver;         /* a method with its work space */

const char *qv_version(void);

/* ---- Context ---- */

enum { QV_LOG_WARNING = 0, QV_LOG_INFO = 1 };

/* How a GPU's halos travel: STAGED through the host and MPI; DIRECT as device pointers, which crashes an MPI
 * that cannot use them; or by NCCL, which takes the sums too, and needs a GPU for each rank. AUTO is NCCL
 * where that can be loaded, else DIRECT under Cray's MPICH with MPICH_GPU_SUPPORT_ENABLED=1, and else STAGED.
 * NCCL and DIRECT are tested first; if they cannot be used, the log says why and MPI or STAGED takes over. */
typedef enum {
    QV_TRANSPORT_AUTO = 0,
    QV_TRANSPORT_STAGED = 1,
    QV_TRANSPORT_DIRECT = 2,
    QV_TRANSPORT_NCCL = 3
} qv_transport;

/* Whether the interior is computed while halos travel. AUTO times both ways. The results have the
 * same bits. */
typedef enum { QV_OVERLAP_AUTO = 0, QV_OVERLAP_ON = 1, QV_OVERLAP_OFF = 2 } qv_overlap;

/* Which rank takes which part of the lattice. AUTO gives each node a block of the grid, and keeps the nodes
 * of a switch together if Slurm names the switches; LATENCY finds them by measuring. IN_ORDER counts the
 * ranks through the grid with x fastest. */
typedef enum { QV_PLACEMENT_AUTO = 0, QV_PLACEMENT_IN_ORDER = 1, QV_PLACEMENT_LATENCY = 2 } qv_placement;

typedef struct {
    size_t size;
    int lattice[4]; /* even extents */
    int grid[4];    /* ranks along each direction; all 0 picks the grid with the least halo between nodes */
    /* NULL or "auto", "cpu", "cuda"; or one CPU target: "scalar", "neon", "avx2", "avx512" */
    const char *backend;
    int dry_run; /* nonzero: calls only count the memory that they would take, and arrays may be NULL */
    void (*log)(void *user, int level, const char *line); /* called on rank 0; NULL is silent */
    void *log_user;
    int threads; /* 0: OMP_NUM_THREADS, or else this rank's share of the CPUs that it is bound to */
    qv_transport transport;
    qv_overlap overlap;
    qv_placement placement;
    /* 0, or a dry run plans for so many ranks in place of the communicator's; 0 per node means all on one. */
    int planned_ranks, planned_per_node;
    /* Bytes that a rank may plan with, on its GPU if it has one; 0: 90% of its share of what is free. */
    size_t memory_limit;
    /* NULL, or this rank's four in `grid`, which must then be given. They override `placement`. */
    const int *coordinates;
    const int *gpu; /* NULL picks one; or this rank's CUDA ordinal */
    int no_graphs; /* nonzero: a GPU's iterations are never replayed as CUDA graphs. The results have the same
                      bits. */
    /* NULL, or a gauge file that states its extents. They fill in a `lattice` that is all 0, and must match
     * any other. */
    const char *lattice_file;
} qv_context_options;
#define QV_CONTEXT_OPTIONS_INIT                                                                            \
    {                                                                                                      \
        sizeof(qv_context_options), {0, 0, 0, 0}, {0, 0, 0, 0}, NULL, 0, NULL, NULL, 0, QV_TRANSPORT_AUTO, \
            QV_OVERLAP_AUTO, QV_PLACEMENT_AUTO, 0, 0, 0, NULL, NULL, 0, NULL                               \
    }

/* MPI must be initialised, with MPI_THREAD_FUNNELED or more. `comm` is any intracommunicator, and is
 * duplicated. The context is set even on failure, to carry the message, unless there was no memory for it;
 * then it serves qv_message and qv_context_destroy only. */
qv_status qv_context_create(MPI_Comm comm, const qv_context_options *options, qv_context **context);
void qv_context_destroy(qv_context *context);

/* The same for Fortran, Python and other languages that have no MPI_Comm. `comm` points to what MPI_Comm_c2f
 * gives. NULL stands for MPI_COMM_WORLD, and initialises MPI if need be; the caller then finalises it. */
qv_status qv_context_create_fortran(const MPI_Fint *comm, const qv_context_options *options,
                                    qv_context **context);

/* Why the latest call on this context or its handles failed; "" if it did not. */
const char *qv_message(const qv_context *context);

/* This rank's communication so far. */
typedef struct {
    long long global_sums, messages, halo_bytes; /* the last two as sent */
    long long exchanges, overlapped_exchanges;   /* of halos */
    double halo_seconds, sum_seconds;            /* in which the device did not compute */
} qv_traffic;

typedef struct {
    size_t size;
    const char *target; /* "scalar", "neon", "avx2", "avx512" or "cuda" */
    const char *device; /* the same, with the model of a GPU */
    int threads;
    int grid[4], local[4], origin[4]; /* this rank holds `local` sites from `origin` on */
    size_t host_bytes, gpu_bytes;     /* the most that this rank has held */
    double host_room, gpu_room;       /* the bytes that it may plan with */
    double flops, bytes_moved;        /* by this rank's kernels so far */
    qv_traffic traffic;
    qv_transport transport;
    int ranks_on_gpu; /* this rank's; 0 without one */
    /* A node holds one such block of the grid, or several. With QV_PLACEMENT_IN_ORDER or given coordinates
     * the block is the grid. */
    int nodes, block[4];
    long long halo_sites, off_block_sites; /* on the faces of a block's ranks, and of the block */
    long long hops; /* of one column onto one parity, so far; two apply an operator of any form */
    /* Of a GPU, so far: kernels, the times that the host has waited for it, and Quiver's copies. */
    long long launches, host_waits, bytes_to_device, bytes_to_host;
    int gpu; /* its CUDA ordinal, or -1 */
} qv_context_info;
#define QV_CONTEXT_INFO_INIT                                                                                \
    {                                                                                                       \
        sizeof(qv_context_info), NULL, NULL, 0, {0, 0, 0, 0}, {0, 0, 0, 0}, {0, 0, 0, 0}, 0, 0, 0, 0, 0, 0, \
            {0, 0, 0, 0, 0, 0, 0}, QV_TRANSPORT_AUTO, 0, 0, {0, 0, 0, 0}, 0, 0, 0, 0, 0, 0, 0, -1           \
    }

/* Not collective. */
void qv_context_describe(const qv_context *context, qv_context_info *info);

/* Lets a caller's own checks fail on all ranks together. `fault` is NULL, or says what this rank has found
 * wrong, and becomes the message of QV_BAD_INPUT. That is also the status if the ranks differ in the text
 * `step`, which names what they are about to do. */
qv_status qv_context_agree(qv_context *context, const char *step, const char *fault);

/* ---- The caller's arrays: a record of real numbers for each of this rank's sites ---- */

/* With n = x + X (y + Y (z + Z t)) in a rank's own coordinates and extents, and V of its sites, a site has
 * record: */
typedef enum {
    QV_LEXICOGRAPHIC = 0, /* n */
    QV_EVEN_ODD = 1,      /* n / 2, plus V / 2 if it is odd: QDP++'s default */
    QV_EVEN_SITES = 2,    /* n / 2, in an array of one parity; for a qv_field only */
    QV_ODD_SITES = 3
} qv_order;

typedef enum { QV_PRECISION_AUTO = 0, QV_DOUBLE = 1, QV_SINGLE = 2, QV_HALF = 3 } qv_precision;

/* QV_DEVICE is the context's GPU. Finish your own work on such an array first; Quiver's is finished on
 * return. */
typedef enum { QV_HOST = 0, QV_DEVICE = 1 } qv_memory;

/* Wherever a layout is NULL, it is QV_LAYOUT_INIT. */
typedef struct {
    size_t size;
    qv_order order;
    qv_precision precision; /* QV_SINGLE is float, and the default double */
    qv_memory memory;
    size_t stride; /* bytes from one record to the next; 0: they have no gaps */
} qv_layout;
#define QV_LAYOUT_INIT                                             \
    {                                                              \
        sizeof(qv_layout), QV_LEXICOGRAPHIC, QV_DOUBLE, QV_HOST, 0 \
    }

/* Waits for all work that this process has queued on the context's GPU, in any stream. */
qv_status qv_context_synchronise(qv_context *context);

/* Memory where the context's fields live, for arrays that other libraries are to use. It is QV_DEVICE memory
 * on a GPU. */
typedef struct qv_buffer qv_buffer;
qv_status qv_buffer_create(qv_context *context, size_t bytes, qv_buffer **buffer);
void qv_buffer_destroy(qv_buffer *buffer);
void *qv_buffer_start(const qv_buffer *buffer); /* not collective */

/* ---- Links ---- */

/* Unit links. */
qv_status qv_gauge_create(qv_context *context, qv_gauge **gauge);
void qv_gauge_destroy(qv_gauge *gauge);

/* One array for each direction, with records of [row][column][re, im]. U_mu(x) joins x to x + mu. The links
 * need not be unitary: see `boundary` and `scaled_links` in qv_action. */
qv_status qv_gauge_import(qv_gauge *gauge, const void *const links[4], const qv_layout *layout);
qv_status qv_gauge_export(const qv_gauge *gauge, void *const links[4], const qv_layout *layout);

/* An ILDG, SciDAC, NERSC, MILC, openQCD, DDalphaAMG or HDF5 file, checked against what its header states.
 * Links further than 1e-5 from SU(3) are bad input, except the zeros of an open boundary and links that
 * Quiver stored so. After a failure the links are unusable until they are set again. */
qv_status qv_gauge_read(qv_gauge *gauge, const char *path);

/* The same, for links that are not meant to be in SU(3). */
qv_status qv_gauge_read_any(qv_gauge *gauge, const char *path);

/* The mean of Re tr / 3 over all plaquettes. */
qv_status qv_gauge_plaquette(const qv_gauge *gauge, double *plaquette);

/* ---- Fields ---- */

enum { QV_MAX_COLUMNS = 24 };

/* Spinors, all zero. Columns of one field share links and messages, so twelve cost far less than twelve times
 * one. */
qv_status qv_field_create(qv_context *context, int columns, qv_field **field);

/* The same with what this operator acts on: spinors, the colour vectors of staggered quarks, or the Ls
 * spinors of each site of domain-wall quarks. The field serves all such operators of the context, and may
 * outlive this one. */
qv_status qv_field_create_for(const qv_operator *op, int columns, qv_field **field);

/* The same with no operator. `spins` is 4 for spinors, or 1 for colour vectors. `slices` is 1, or the Ls of
 * spinors. */
qv_status qv_field_create_of(qv_context *context, int spins, int slices, int columns, qv_field **field);
void qv_field_destroy(qv_field *field);

/* One array for each column, with records of [spin][colour][re, im]; of [colour][re, im] for colour vectors;
 * and of [s][spin][colour][re, im] with a fifth dimension. Importing one parity zeroes the other. */
qv_status qv_field_import(qv_field *field, const void *const *columns, const qv_layout *layout);
qv_status qv_field_export(const qv_field *field, void *const *columns, const qv_layout *layout);

/* ---- Operator ---- */

typedef struct {
    size_t size;
    double mass;         /* 1 / (2 kappa) - 4 */
    double csw;          /* 0 for Wilson's action; with anisotropy, Chroma's clovCoeffR */
    double twisted_mass; /* adds i twisted_mass gamma5 */
    /* Multiplies the links that leave the last slice: 1, -1, or 0 for an open end. Give 1 where the links
     * hold that already. */
    double boundary[4];
    double phases[4];   /* every link of direction mu gains exp(i pi phases[mu] / extent) */
    int time_direction; /* -1: isotropic, and the next four are not used */
    int scaled_links;   /* nonzero: the spatial links have been multiplied by nu / xi0 already */
    double xi0, nu, csw_time;
    /* NULL, or the caller's own A but for the twisted mass. It replaces `mass` and `csw`, so it includes
     * the diagonal 4 + mass. A record is two Hermitian 6x6 blocks, for spins 0, 1 and spins 2, 3, indexed by
     * [spin][colour]. A block is 36 reals: its diagonal, and then [re, im] of the entries below that, row by
     * row. */
    const void *site_term;
    const qv_layout *site_term_layout;
    /* Nonzero: openQCD's open boundaries, in place of boundary[3]. M is 1 on the slices t = 0 and T - 1, and
     * no hop touches them, so a solution vanishes there if its source does. cf - 1 is added to the diagonal
     * on the slices next to them. */
    int open_time;
    double cf;
    /* Nonzero: the exponential clover term. With d the diagonal and C the clover part, A is d exp(C / d) in
     * place of d + C, and (d + cf - 1) exp(C / d) next to an open boundary. */
    int exponential;
} qv_action;
#define QV_ACTION_INIT                                                                               \
    {                                                                                                \
        sizeof(qv_action), 0, 0, 0, {1, 1, 1, -1}, {0, 0, 0, 0}, -1, 0, 1, 1, 0, NULL, NULL, 0, 1, 0 \
    }

/* The operator keeps what it needs: the links may then change or be destroyed. For new links or another mass,
 * make a new operator and solver; a qv_multigrid carries over. */
qv_status qv_operator_create(const qv_gauge *gauge, const qv_action *action, qv_operator **op);
void qv_operator_destroy(qv_operator *op);

/* ---- Staggered quarks: M = 2 mass + D, so A = 2 mass and K = -D, with
 *
 *   (D v)(x) = sum_mu F_mu(x) v(x + mu)   - F_mu(x - mu)^+ v(x - mu)
 *                   + L_mu(x) v(x + 3 mu) - L_mu(x - 3 mu)^+ v(x - 3 mu)
 *
 * The fat links F and the long links L carry the signs eta_x = (-1)^t, eta_y = (-1)^(t + x),
 * eta_z = (-1)^(t + x + y) and eta_t = 1. With long links, a rank needs four sites or more along each
 * direction that is split. ---- */

/* Naive quarks have F = U, and no L. */
typedef enum { QV_NAIVE = 0, QV_ASQTAD = 1, QV_HISQ = 2 } qv_staggered_kind;

typedef struct {
    size_t size;
    qv_staggered_kind kind;
    double mass;    /* from -1000 to 1000 */
    double epsilon; /* HISQ's Naik term has a factor 1 + epsilon: from -2 to 2; 0 for the other kinds */
    double u0;      /* asqtad's tadpole factor: from 0.5 to 2; 1 for the other kinds */
    /* As in qv_action, for each step that F or L spans. They are applied after the smearing. */
    double boundary[4], phases[4];
} qv_staggered_action;
#define QV_STAGGERED_ACTION_INIT                                      \
    {                                                                 \
        sizeof(qv_staggered_action), QV_HISQ, 0, 0, 1, {1, 1, 1, -1}, \
        {                                                             \
            0, 0, 0, 0                                                \
        }                                                             \
    }

/* `gauge` has no signs in it, and may then change or be destroyed. */
qv_status qv_operator_create_staggered(const qv_gauge *gauge, const qv_staggered_action *action,
                                       qv_operator **op);

typedef struct {
    size_t size;
    double mass;
    int hold_eta; /* nonzero: the links have the signs eta in them already */
    /* As above. Give a boundary of all 1 where the links hold that already, as MILC's do. */
    double boundary[4], phases[4];
} qv_staggered_links;
#define QV_STAGGERED_LINKS_INIT                          \
    {                                                    \
        sizeof(qv_staggered_links), 0, 0, {1, 1, 1, -1}, \
        {                                                \
            0, 0, 0, 0                                   \
        }                                                \
    }

/* From the caller's own F and L, with their coefficients in them. L_mu(x) joins x to x + 3 mu, and
 * `long_links` is NULL if there are none. Both may then change or be destroyed. */
qv_status qv_operator_create_of_links(const qv_gauge *fat_links, const qv_gauge *long_links,
                                      const qv_staggered_links *links, qv_operator **op);

/* ---- Domain-wall quarks. A site has a spinor for each s from 0 to Ls - 1. P+ keeps the spins 0 and 1, P-
 * the others, and D_W is Wilson's operator at the mass -m5:
 *
 *   M = D_W (b + c S) + 1 - S,   (S psi)_s = P- psi_(s+1) + P+ psi_(s-1)
 *
 * with psi_Ls = -mass psi_0 and psi_(-1) = -mass psi_(Ls-1). ---- */

typedef struct {
    size_t size;
    double mass; /* from -0.5 to 100 */
    double m5;   /* positive */
    int ls;      /* even, from 4 to 64 */
    double b, c; /* b >= |c|. The defaults 1 and 0 are Shamir's. */
    /* As in qv_action: */
    double boundary[4], phases[4];
    int time_direction, scaled_links;
    double xi0, nu;
} qv_mobius_action;
#define QV_MOBIUS_ACTION_INIT                                                               \
    {                                                                                       \
        sizeof(qv_mobius_action), 0, 1.8, 0, 1, 0, {1, 1, 1, -1}, {0, 0, 0, 0}, -1, 0, 1, 1 \
    }

/* The links may then change or be destroyed. */
qv_status qv_operator_create_mobius(const qv_gauge *gauge, const qv_mobius_action *action, qv_operator **op);

/* The source chi, a field of the operator, for the spinors eta of the same width:
 * chi_0 = (1 - c D_W) P+ eta, chi_(Ls-1) = (1 - c D_W) P- eta, and the other slices 0. */
qv_status qv_mobius_lift(const qv_operator *op, qv_field *chi, const qv_field *eta);

/* The spinors q = P- psi_depth + P+ psi_(Ls-1-depth). If M psi = chi, depth 0 gives the propagator of eta,
 * and depth Ls / 2 the quark at the midpoint. */
qv_status qv_mobius_project(const qv_operator *op, qv_field *q, const qv_field *psi, int depth);

/* ---- Other masses ---- */

/* A staggered or domain-wall operator at another mass, for no work and no memory. It shares the links of
 * `model`, which must outlive it. */
qv_status qv_operator_create_at_mass(const qv_operator *model, double mass, qv_operator **op);

/* ---- Applying an operator ---- */

/* The forms N of an operator. All but the first act on one parity: they ignore the other sites of an input,
 * and set those of an output to zero. */
typedef enum {
    QV_FULL = 0,             /* M */
    QV_SCHUR_ASYMMETRIC = 1, /* A_odd - K A_even^-1 K: Chroma's WILSON and CLOVER */
    QV_SCHUR_SYMMETRIC = 2,  /* A_odd^-1 times that: Chroma's SEOPREC_CLOVER */
    /* The rest are for staggered quarks only. */
    QV_EVEN_SCHUR_ASYMMETRIC = 3, /* the same two on the even sites */
    QV_EVEN_SCHUR_SYMMETRIC = 4,
    QV_EVEN_SQUARE = 5, /* M^+ M = 4 mass^2 - D^2 on the even sites, which MILC's solvers invert */
    QV_ODD_SQUARE = 6
} qv_form;

/* out = N in or, if `adjoint` is nonzero, N^+ in. They are two fields of equal width. */
qv_status qv_operator_apply(const qv_operator *op, qv_form form, int adjoint, qv_field *out,
                            const qv_field *in);

/* ---- Multigrid and Schwarz: a parameter that is 0 is chosen from the local lattice ---- */

typedef enum { QV_SMOOTHER_AUTO = 0, QV_SMOOTHER_GAUSS_SEIDEL = 1, QV_SMOOTHER_SCHWARZ = 2 } qv_smoother;

enum { QV_MAX_REPEATS = 100 }; /* cycles, steps, sweeps or rounds */

typedef struct {
    int block[4]; /* even, and dividing a rank's extents */
    int cycles;   /* over both colours */
    int steps;    /* in a block */
} qv_schwarz;

typedef struct {
    size_t size;
    qv_precision precision;        /* single or half */
    int levels;                    /* 2 or 3 */
    int vectors;                   /* 6, 12, 18 or 24 */
    int block[4], coarse_block[4]; /* each fits an even number of times into a rank's part of its level */
    int setup_rounds;
    qv_smoother smoother;
    int sweeps; /* of Gauss-Seidel */
    qv_schwarz schwarz;
    double coarse_tolerance;
} qv_multigrid_options;
#define QV_MULTIGRID_OPTIONS_INIT                                                             \
    {                                                                                         \
        sizeof(qv_multigrid_options), QV_PRECISION_AUTO, 0, 0, {0, 0, 0, 0}, {0, 0, 0, 0}, 0, \
            QV_SMOOTHER_AUTO, 0, {{0, 0, 0, 0}, 0, 0}, 0                                      \
    }

/* Empty, until it is refreshed or a solver needs it. It keeps nothing of the links or the mass, so it
 * outlives solvers and operators, and serves others that are near the one it was made for. */
qv_status qv_multigrid_create(qv_context *context, const qv_multigrid_options *options,
                              qv_multigrid **multigrid);
void qv_multigrid_destroy(qv_multigrid *multigrid);

/* Sets it up for this operator or, more cheaply, adapts what it has. Solvers that use it follow at their next
 * solve. */
qv_status qv_multigrid_refresh(qv_multigrid *multigrid, const qv_operator *op);

/* ---- Solver ---- */

/* AUTO starts with BiCGStab, and goes over to multigrid for good once that will repay its set-up. Staggered
 * and domain-wall quarks take only CG, which AUTO then is. */
typedef enum { QV_METHOD_AUTO = 0, QV_CG = 1, QV_BICGSTAB = 2, QV_SCHWARZ = 3, QV_MULTIGRID = 4 } qv_method;

/* A staggered Schur form takes only the first. A square is an M^+ M already: it takes QV_PLAIN, and
 * QV_SHIFTED for (N + shift) x = b, where a shift of 4 (m^2 - mass^2) gives the mass m. */
typedef enum {
    QV_PLAIN = 0, /* N x = b */
    /* N^+ N x = b. Every method but CG solves with N twice, and so takes no twisted mass; AUTO is then CG. */
    QV_NORMAL = 1,
    QV_SHIFTED = 2 /* (N^+ N + shift) x = b for qv_solve_shifted, by CG */
} qv_equations;

/* When a column of N x = b is done. A heavy quark's solution falls by many orders of magnitude, and a
 * residual over the whole lattice says nothing of its tail. So besides |b - N x| <= tolerance |b|, each time
 * slice t has |b - N x|_t <= bound |x|_t, or a residual at the rounding level of the solution around it. */
typedef enum {
    QV_STOP_AUTO = 0,    /* bound = sqrt(tolerance); for QV_NORMAL, QV_SHIFTED and squares, as the next */
    QV_STOP_LATTICE = 1, /* no bound on slices */
    QV_STOP_SLICES = 2   /* bound = tolerance; for QV_PLAIN only, and not for squares */
} qv_stop;

typedef struct {
    size_t size;
    int columns; /* the widest field that will be solved for */
    qv_method method;
    qv_precision precision; /* of the inner iteration; the result is always good to the tolerance */
    /* On the true residual of the chosen equations over |b|, in double precision, for each column. */
    double tolerance;
    int max_iterations; /* for each column */
    int use_guess;      /* nonzero: start from x, not from zero */
    /* NULL, or called on every rank every few iterations, with the slowest column's estimated residual. If it
     * returns nonzero on any rank, the solve ends with QV_CANCELLED, and x is the solution so far. */
    int (*monitor)(void *user, int iterations, double residual);
    void *monitor_user;
    qv_schwarz schwarz; /* for QV_SCHWARZ */
    /* For QV_MULTIGRID, whose precision it sets, and AUTO; it must outlive the solver. NULL: the solver makes
     * its own. */
    qv_multigrid *multigrid;
    qv_form form;
    qv_equations equations;
    long long expected_columns; /* for AUTO: in all solves with this set-up from now on, if that is known */
    qv_stop stop;
    int slice_direction; /* 0 to 3; or -1 for the action's time_direction, which is 3 if it is isotropic */
    /* NULL, or a complete one that deflates CG, which AUTO then is. It must outlive the solver. */
    const qv_eigenspace *eigenspace;
} qv_solver_options;
#define QV_SOLVER_OPTIONS_INIT                                                                        \
    {                                                                                                 \
        sizeof(qv_solver_options), 1, QV_METHOD_AUTO, QV_PRECISION_AUTO, 1e-10, 10000, 0, NULL, NULL, \
            {{0, 0, 0, 0}, 0, 0}, NULL, QV_FULL, QV_PLAIN, 0, QV_STOP_AUTO, -1, NULL                  \
    }

qv_status qv_solver_create(const qv_operator *op, const qv_solver_options *options, qv_solver **solver);
void qv_solver_destroy(qv_solver *solver);

/* What the next solve starts with, as "BiCGStab, half precision, 12-real links". Not collective. */
const char *qv_solver_describe(const qv_solver *solver);

/* Solves for two fields of equal width. QV_OK means that every column's true residual meets the
 * tolerance. A column that stalls goes on in a higher precision and then with CG, and the log says so. A
 * column's bits depend neither on the number of threads nor, but for AUTO's choice, on the other columns. */
qv_status qv_solve(qv_solver *solver, qv_field *x, const qv_field *b);

/* Solves for one column of b, and a shift >= 0 for each column of x, in about the iterations of the smallest
 * shift alone. `tolerances` has one for each shift, or is NULL for the solver's. From a guess, each shift
 * needs iterations of its own. */
qv_status qv_solve_shifted(qv_solver *solver, qv_field *x, const qv_field *b, const double *shifts,
                           const double *tolerances);

typedef enum { QV_UNSOLVED = 0, QV_CONVERGED = 1, QV_STALLED = 2, QV_OUT_OF_ITERATIONS = 3 } qv_verdict;

typedef struct {
    size_t size;
    qv_verdict verdict;
    int iterations;
    int reliable_updates; /* times that the true residual replaced the iterated one */
    double residual;      /* the true one, over |b| */
} qv_result;
#define QV_RESULT_INIT                          \
    {                                           \
        sizeof(qv_result), QV_UNSOLVED, 0, 0, 0 \
    }

/* How a column of the latest solve ended; QV_UNSOLVED if there is none such, or it was cancelled. Not
 * collective. */
void qv_solver_result(const qv_solver *solver, int column, qv_result *result);

/* ---- Eigenspaces: the lowest eigenpairs of the map A that CG works on, by which a solver deflates it. For
 * staggered quarks A is -D^2 on one parity, whatever the mass. For the others it is N^+ N. ---- */

typedef struct {
    size_t size;
    int vectors;
    double tolerance;       /* on |A v - value v| for |v| = 1, in double precision; from 1e-13 to 1e-2 */
    qv_precision precision; /* in which the vectors are then kept: double, which AUTO is, or single */
    /* Those of the solvers that it is to serve. The defaults give the even sites for staggered quarks,
     * QV_SCHUR_SYMMETRIC for Wilson quarks, and QV_SCHUR_ASYMMETRIC times (b + c S)^-1 for domain-wall
     * quarks. */
    qv_form form;
    qv_equations equations;
    int block, basis; /* 0, or the columns of a step and the vectors that the search holds */
} qv_eigenspace_options;
#define QV_EIGENSPACE_OPTIONS_INIT                                                          \
    {                                                                                       \
        sizeof(qv_eigenspace_options), 0, 1e-10, QV_PRECISION_AUTO, QV_FULL, QV_PLAIN, 0, 0 \
    }

/* Empty, until it is found. It may outlive the operator, but any other that it is used with must have the
 * same A. */
qv_status qv_eigenspace_create(const qv_operator *op, const qv_eigenspace_options *options,
                               qv_eigenspace **eigenspace);
void qv_eigenspace_destroy(qv_eigenspace *eigenspace);

/* Completes it. `monitor` is NULL, or is called on every rank every few products, with the pairs that have
 * converged. If it returns nonzero on any rank, the call ends with QV_CANCELLED, and the next goes on. */
qv_status qv_eigenspace_find(qv_eigenspace *eigenspace, const qv_operator *op,
                             int (*monitor)(void *user, int converged), void *monitor_user);

/* What becomes of a file that exists. QV_ADD keeps all that an HDF5 file holds, and so refuses a name that is
 * taken. */
typedef enum { QV_REFUSE = 0, QV_REPLACE = 1, QV_ADD = 2 } qv_if_exists;

/* As an HDF5 file of its own, so not with QV_ADD. It may be complete, or cancelled. */
qv_status qv_eigenspace_write(const qv_eigenspace *eigenspace, const char *path, qv_if_exists if_exists);

/* Makes one from a file of any rank grid, and measures each pair anew. A file of another A is refused. With
 * NULL for the options it has those of the file; else the file may have more vectors, and better ones. */
qv_status qv_eigenspace_read(const qv_operator *op, const char *path, const qv_eigenspace_options *options,
                             qv_eigenspace **eigenspace);

typedef struct {
    size_t size;
    int vectors, converged;
    double tolerance;
    qv_precision precision;
    long long products; /* of A with a vector, so far */
    /* NULL until it is complete; then one for each vector, for as long as it lives. The values rise. */
    const double *values, *residuals;
} qv_eigenspace_info;
#define QV_EIGENSPACE_INFO_INIT                                               \
    {                                                                         \
        sizeof(qv_eigenspace_info), 0, 0, 0, QV_PRECISION_AUTO, 0, NULL, NULL \
    }

/* Not collective. */
void qv_eigenspace_describe(const qv_eigenspace *eigenspace, qv_eigenspace_info *info);

/* Fills each column with a vector, from number `first` on. They are orthonormal, and zero on other sites. */
qv_status qv_eigenspace_vectors(const qv_eigenspace *eigenspace, int first, qv_field *field);

/* ---- Algebra on fields.
 *
 * A complex number is two doubles. A spin matrix is [row][column][re, im]. A *propagator* is a field of
 * twelve spinors, or of three colour vectors. Its column 3 s + c belongs to the source's spin s and colour c,
 * so it is a square matrix on each site.
 *
 * The fields of a call have one kind and one width, unless it says otherwise. Only the first three calls take
 * a fifth dimension, and only in the first may the output be an input. ---- */

/* out = a x + b y. If y is NULL, that term is left out. */
qv_status qv_field_combine(qv_field *out, const double a[2], const qv_field *x, const double b[2],
                           const qv_field *y);

/* products[column] = x^+ y */
qv_status qv_field_inner(const qv_field *x, const qv_field *y, double *products);

/* Copies `count` columns between fields of any widths. */
qv_status qv_field_copy(qv_field *out, int first_out, const qv_field *in, int first_in, int count);

/* out = left in right, for spinors. NULL is the unit matrix, and only a propagator takes a `right`. */
qv_status qv_field_multiply_spins(qv_field *out, const double *left, const qv_field *in, const double *right);

/* out(x) = propagator(x) in(x), where `out` and `in` have any width */
qv_status qv_field_multiply(qv_field *out, const qv_field *propagator, const qv_field *in);

/* out(x) = propagator(x)^T or, if `conjugates` is nonzero, propagator(x)^+ */
qv_status qv_field_transpose(qv_field *out, const qv_field *propagator, int conjugates);

/* One site forward, out(x) = U_mu(x) in(x + mu); one backward, U_mu(x - mu)^+ in(x - mu). No boundary sign is
 * used. */
qv_status qv_field_shift(qv_field *out, const qv_field *in, const qv_gauge *gauge, int mu, int sites);

enum { QV_MAX_MOMENTA = 64 };

/* Sums over each time slice, with the weight exp(+i p (x - origin)). Their t counts from origin[3]. */
typedef struct {
    size_t size;
    int count;          /* from 1 to QV_MAX_MOMENTA */
    const int *momenta; /* three components each, in units of 2 pi / extent; NULL is one at rest */
    int origin[4];
} qv_projection;
#define QV_PROJECTION_INIT              \
    {                                   \
        sizeof(qv_projection), 1, NULL, \
        {                               \
            0, 0, 0, 0                  \
        }                               \
    }

/* Both form tr(left^+ right) on each site. If `left` is NULL, that is the trace of a propagator. The first
 * gives it for each of this rank's sites, in the order QV_LEXICOGRAPHIC, and the second its sums by
 * [momentum][t]. Like all results below, these are on the host. */
qv_status qv_field_density(const qv_field *left, const qv_field *right, double *density);
qv_status qv_field_project(const qv_field *left, const qv_field *right, const qv_projection *projection,
                           double *sums);

/* ---- Sources and quark smearing. Time is direction 3, and nothing is normalised. ---- */

typedef enum { QV_POINT = 0, QV_WALL = 1, QV_CORNER_WALL = 2, QV_VOLUME = 3, QV_NOISE = 4 } qv_source_kind;
typedef enum { QV_ALL_SITES = 0, QV_ONLY_EVEN_SITES = 1, QV_ONLY_ODD_SITES = 2 } qv_noise_sites;

typedef struct {
    size_t size;
    qv_source_kind kind;
    int at[4];      /* of a wall, only the time counts */
    double wave[4]; /* a wall or a volume has the factor exp(+i wave (x - at)), in units of 2 pi / extent */
    /* The rest is for noise. Give each gauge field a seed of its own. */
    unsigned long long seed;
    int roots;              /* 2 or 4 */
    int by_spin, by_colour; /* nonzero: the noise is shared out among columns */
    int is_on_one_slice;    /* which is at[3] */
    qv_noise_sites sites;
} qv_source;
#define QV_SOURCE_INIT                                                                       \
    {                                                                                        \
        sizeof(qv_source), QV_POINT, {0, 0, 0, 0}, {0, 0, 0, 0}, 0, 4, 0, 0, 0, QV_ALL_SITES \
    }

/* (1 + width^2 / (4 steps) Laplacian)^steps in space, for spinors. It needs 1.5 width^2 steps, or none. */
typedef struct {
    size_t size;
    double width;
    int steps;
    double boost[3];     /* each link gains exp(i boost), in units of 2 pi / extent */
    int displacement[3]; /* along one axis: a source is displaced before its smearing, and a sink after it */
} qv_shell;
#define QV_SHELL_INIT                      \
    {                                      \
        sizeof(qv_shell), 0, 0, {0, 0, 0}, \
        {                                  \
            0, 0, 0                        \
        }                                  \
    }

/* `out` is a propagator; noise needs only as many columns as its dilution gives. A point may have a shell on
 * these links. Otherwise both are NULL. */
qv_status qv_field_set_source(qv_field *out, const qv_source *source, const qv_shell *shell,
                              const qv_gauge *gauge);

/* As a sink or, if `is_source` is nonzero, as a source. */
qv_status qv_field_smear(qv_field *out, const qv_field *in, const qv_shell *shell, const qv_gauge *gauge,
                         int is_source);

/* A wall sink, for spinors: each site gets the sum over its time slice. */
qv_status qv_field_sum_slices(qv_field *out, const qv_field *in);

/* ---- Two-point functions, with Chroma's channels and signs ---- */

enum { QV_GAMMAS = 16, QV_BARYONS = 17, QV_SPECTRUM_CURRENTS = 11 };

typedef struct {
    size_t size;
    int time_boundary;     /* that of the quarks' action: 1, -1 or 0 */
    int time_reversal;     /* nonzero: each baryon is averaged with its mirror image */
    int baryons;           /* bit n asks for baryon n; 9 is the nucleon */
    int has_own_antiquark; /* nonzero: `second` serves only the mesons, and baryons have `first` three times
                            */
    /* The results; what is NULL is not computed. */
    double *meson_values;   /* complex, by [n of Gamma(n)][momentum][t] */
    double *baryon_values;  /* complex, by [baryon that is asked for][momentum][t] */
    double *current_values; /* real, by [current][t]: nine vector currents and two axial ones, at rest */
    /* The rest of the boundary, and the phases of each propagator's action, for the currents with a link. */
    double space_boundary[3], first_phases[4], second_phases[4];
} qv_spectrum;
#define QV_SPECTRUM_INIT                                                             \
    {                                                                                \
        sizeof(qv_spectrum), -1, 0, 0, 0, NULL, NULL, NULL, {1, 1, 1}, {0, 0, 0, 0}, \
        {                                                                            \
            0, 0, 0, 0                                                               \
        }                                                                            \
    }

/* A meson has the quark of the propagator `first` and the antiquark of `second`. A baryon has `first` twice.
 * Staggered quarks give only their local mesons. Only currents need the links; else they may be NULL. */
qv_status qv_measure_spectrum(const qv_field *first, const qv_field *second, const qv_gauge *gauge,
                              const qv_projection *projection, const qv_spectrum *spectrum);

/* ---- Three-point functions of spinors ---- */

typedef enum { QV_MESON = 0, QV_PROTON_U = 1, QV_PROTON_D = 2 } qv_open_line;
typedef enum { QV_UNPOLARISED = 0, QV_SPIN_X = 1, QV_SPIN_Y = 2, QV_SPIN_Z = 3 } qv_spin;

typedef struct {
    size_t size;
    qv_open_line line; /* the hadron, and its quark that meets the current */
    int gamma;         /* of a meson */
    qv_spin spin;
    int non_relativistic; /* nonzero: the proton is baryon 11, and not 9 */
    int origin[4];        /* of the forward propagator */
    int separation, momentum[3];
    int time_boundary;
} qv_sink;
#define QV_SINK_INIT                                                                     \
    {                                                                                    \
        sizeof(qv_sink), QV_MESON, 15, QV_UNPOLARISED, 0, {0, 0, 0, 0}, 0, {0, 0, 0}, -1 \
    }

/* A hadron's sink with one line left open, from the propagator of its other quarks. If that has a smeared
 * sink, smear the result as a source. Then solve for it, with the opposite twisted mass. */
qv_status qv_sequential_source(qv_field *out, const qv_field *others, const qv_sink *sink);

typedef struct {
    size_t size;
    int source_gamma; /* that of a meson, or 0 for the proton; the default is the pion's, as in qv_sink */
    /* Those of the forward solve's action, for the operators with a link. `hopping` is nu / xi0 in space. */
    double boundary[4], phases[4], hopping[4];
    double phase_change[4]; /* the sequential solve's phases minus those */
    /* The complex results; what is NULL is not computed. */
    double *local;     /* [n of Gamma(n)][momentum][t] */
    double *conserved; /* [mu][momentum][t]: Wilson's point-split current */
    double *one_link;  /* [mu][forward, backward][n][momentum][t] */
} qv_currents;
#define QV_CURRENTS_INIT                                                                                   \
    {                                                                                                      \
        sizeof(qv_currents), 15, {1, 1, 1, -1}, {0, 0, 0, 0}, {1, 1, 1, 1}, {0, 0, 0, 0}, NULL, NULL, NULL \
    }

/* The forward propagator has no sink smearing. Only operators with a link need the links. */
qv_status qv_measure_currents(const qv_field *sequential, const qv_field *forward, const qv_gauge *gauge,
                              const qv_projection *projection, const qv_currents *currents);

/* ---- Loops and one-end mesons from noise. The caller takes the columns in order, in batches of up to twelve
 * spinors: it asks for their sources, solves, and hands the solutions back. ---- */

typedef struct qv_estimator qv_estimator;
typedef enum { QV_LOOPS = 0, QV_ONE_END = 1 } qv_estimate_kind;

typedef struct {
    size_t size;
    qv_estimate_kind kind;
    unsigned long long seed; /* give each gauge field its own */
    int roots;               /* 2 or 4 */
    int first_hit, hits;
    int by_spin, by_colour, by_parity; /* nonzero dilutes the noise so */
    int spacing[4];                    /* sites share a solve only if they lie multiples of this apart */
    int open_time;                     /* as in qv_action */
    int slice, slice_step;             /* of QV_ONE_END: where hit 0 is, and how far each further one moves */
} qv_estimate;
#define QV_ESTIMATE_INIT                                                          \
    {                                                                             \
        sizeof(qv_estimate), QV_LOOPS, 0, 4, 0, 1, 0, 0, 0, {1, 1, 1, 1}, 0, 0, 0 \
    }

/* The projection's origin must be 0. `columns` gets the number of solves. */
qv_status qv_estimator_create(qv_context *context, const qv_estimate *estimate,
                              const qv_projection *projection, qv_estimator **estimator, int *columns);
void qv_estimator_destroy(qv_estimator *estimator);

/* For as many of the next columns as the fields have. Only the second moves on. */
qv_status qv_estimator_sources(const qv_estimator *estimator, qv_field *sources);
qv_status qv_estimator_add(qv_estimator *estimator, const qv_field *sources, const qv_field *solutions);

/* Complex, by [hit][n of Gamma(n)][momentum][t], or NULL until all columns are added. Mesons without dilution
 * in spin have only the pion. Not collective. */
const double *qv_estimator_values(const qv_estimator *estimator);

/* ---- Work on links. An output is never the input. ---- */

/* `report` is NULL, or is called on every rank with the steps or sweeps so far. If it returns nonzero on any
 * rank, the call ends with QV_CANCELLED, and its output is unusable until it is set again. */
typedef struct {
    int (*report)(void *user, int done);
    void *user;
} qv_progress;

/* A quenched field for Wilson's action, after so many sweeps from unit links. `progress` may be NULL, as
 * below. */
qv_status qv_gauge_generate(qv_gauge *gauge, double beta, int sweeps, unsigned long long seed,
                            const qv_progress *progress);

typedef enum { QV_STOUT = 0, QV_APE = 1, QV_HYP = 2, QV_FLOW = 3 } qv_link_smearing_kind;

typedef struct {
    size_t size;
    qv_link_smearing_kind kind;
    int steps;
    double weights[3]; /* stout's rho; APE's weight of the link; HYP's three alphas; or the flow's step */
    int only_space;    /* nonzero: each time slice is smeared by itself */
} qv_link_smearing;
#define QV_LINK_SMEARING_INIT                               \
    {                                                       \
        sizeof(qv_link_smearing), QV_STOUT, 1, {0, 0, 0}, 0 \
    }

qv_status qv_gauge_smear(qv_gauge *out, const qv_gauge *in, const qv_link_smearing *smearing);

/* Wilson's flow, with a step of at most 0.157. `curves` gets four rows of steps + 1 numbers: the time, the
 * clover's and the plaquette's energy density, and the charge. `numbers` gets t0 and w0 from each of those
 * densities, or NaN, and the improved charge at the end. */
qv_status qv_gauge_flow(qv_gauge *out, const qv_gauge *in, int steps, double step, double *curves,
                        double numbers[5], const qv_progress *progress);

typedef struct {
    size_t size;
    int free_direction; /* 3 for Coulomb gauge, or -1 for Landau's */
    double tolerance;   /* on the mean of tr(D D^+) / 3, where D is the divergence of the gauge potential */
    int max_sweeps;     /* beyond them the status is QV_NOT_CONVERGED */
    double over_relaxation; /* from 1 to below 2, or 0 for one that grows */
} qv_gauge_fixing;
#define QV_GAUGE_FIXING_INIT                        \
    {                                               \
        sizeof(qv_gauge_fixing), 3, 1e-14, 20000, 0 \
    }

qv_status qv_gauge_fix(qv_gauge *out, const qv_gauge *in, const qv_gauge_fixing *fixing,
                       const qv_progress *progress);

/* U_mu = links[mu], which are propagators of colour vectors. A unit matrix that is shifted one site forward
 * gives them. */
qv_status qv_gauge_set_links(qv_gauge *gauge, const qv_field *const links[4]);

typedef struct {
    size_t size;
    double spatial_plaquette, temporal_plaquette, link_trace; /* means of Re tr / 3 */
    double polyakov_loops[4][2];
    double clover_energy, plaquette_energy, charge, improved_charge;
} qv_observables;
#define QV_OBSERVABLES_INIT                                                           \
    {                                                                                 \
        sizeof(qv_observables), 0, 0, 0, {{0, 0}, {0, 0}, {0, 0}, {0, 0}}, 0, 0, 0, 0 \
    }

qv_status qv_gauge_measure(const qv_gauge *gauge, qv_observables *observables);

/* 256 hexadecimal digits by which files name a gauge field: half of the bits differ between any two. Smeared
 * and flowed links keep those of their origin, and links from a caller's arrays or fields have "". Not
 * collective. */
const char *qv_gauge_fingerprint(const qv_gauge *gauge);

/* ---- Files, in the formats of `invert`. One appears under its name only when it is whole and has been read
 * back. ---- */

/* For writing, AUTO goes by the suffix: .lime, .ildg, .h5, .hdf5 or .nersc. Reading needs no format but the
 * last two, for a file that does not tell them apart. */
typedef enum {
    QV_FORMAT_AUTO = 0,
    QV_LIME = 1,
    QV_HDF5 = 2,
    QV_NERSC = 3,
    QV_USQCD = 4,
    QV_OPENQCD = 5,
    QV_DDALPHAAMG = 6
} qv_format;

typedef struct {
    size_t size;
    const char *path;
    const char *dataset; /* within HDF5; NULL is "links" or "propagator" */
    qv_format format;
    int any_links; /* for reading: nonzero admits links outside SU(3) */
    /* The rest is for writing. */
    qv_if_exists if_exists;
    qv_precision
        precision;      /* a propagator beyond the range of QV_SINGLE is stored in double, with a warning */
    const char *record; /* NULL, or XML that says how the field was made */
    int has_checked_tails; /* nonzero: its solves had a `stop` other than QV_STOP_LATTICE */
} qv_file;
#define QV_FILE_INIT                                                                  \
    {                                                                                 \
        sizeof(qv_file), NULL, NULL, QV_FORMAT_AUTO, 0, QV_REFUSE, QV_DOUBLE, NULL, 0 \
    }

qv_status qv_gauge_load(qv_gauge *gauge, const qv_file *file);
qv_status qv_gauge_store(const qv_gauge *gauge, const qv_file *file);

/* Makes a propagator of the kind that the file holds, whose `spins` are as for qv_field_create_of. */
qv_status qv_propagator_load(qv_context *context, const qv_file *file, qv_field **propagator, int *spins);

/* Only QV_USQCD holds the source too; for the others it is NULL. */
qv_status qv_propagator_store(const qv_field *propagator, const qv_field *source, const qv_file *file);

/* The XML record of the latest field that this context has read, or "". Not collective. */
const char *qv_record(const qv_context *context);

typedef enum { QV_INTEGERS = 0, QV_REALS = 1, QV_COMPLEXES = 2, QV_TEXT = 3 } qv_table_kind;

/* An array, or an attribute: that is a text, or one real number with no shape. */
typedef struct {
    const char *name;
    qv_table_kind kind;
    int shape[5]; /* zeros after the last axis */
    const void *values;
} qv_table;

enum { QV_MAX_TABLES = 24 };

/* Writes rank 0's tables as the group `dataset` of an HDF5 file, with a checksum over the arrays in their
 * order. */
qv_status qv_tables_store(qv_context *context, const qv_table *tables, int count, const qv_file *file);

#ifdef __cplusplus
}
#endif

#endif
