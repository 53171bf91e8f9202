/* A job, as both dialects describe it: tasks on named objects, which are links, sources and propagators. */
#ifndef JOB_JOB_H
#define JOB_JOB_H

#include "api/quiver.h"
#include "io/field_file.h"
#include "job/outputs/stored.h"
#include "job/plan/field_identity.h"
#include "job/plan/provenance.h"
#include "physics/gauge/heatbath.h"
#include "physics/gauge/link_smearing.h"

enum { MAX_TASKS = 100000 };

enum task_kind {
    MAKE_GAUGE,
    SMEAR_LINKS,
    PLAQUETTE,
    MAKE_SOURCE,
    SOLVE,
    SMEAR_SINK,
    SPECTRUM,
    READ, /* a source or a propagator */
    WRITE,
    ERASE
};

enum gauge_origin { GAUGE_FILE, GAUGE_UNIT, GAUGE_WEAK_FIELD, GAUGE_DISORDERED, GAUGE_HEATBATH };

struct gauge_spec {
    enum gauge_origin origin;
    bool reunitarise;
    struct heatbath chain; /* its seed also serves the random starts */
};

/* Chroma's quarkSpinType. The source spins that are not solved for are copies: S_(s+2) = -S_s, or S_s =
 * S_(s+2). */
enum spins { ALL_SPINS, UPPER_SPINS, LOWER_SPINS };

/* By qv_stop, qv_method and qv_precision. */
#define STOP_NAMES "auto", "lattice", "slices"
#define METHOD_NAMES "auto", "cg", "bicgstab", "schwarz", "multigrid"
#define PRECISION_NAMES "auto", "double", "single", "half"

struct solve_spec {
    qv_action action;
    qv_solver_options solver;
    qv_multigrid_options multigrid;
    enum spins spins;
    double slack; /* a solve that ends within this factor of its tolerance passes, with a warning */
    /* For the record: Chroma's own tags of the action, and a <boundary> that stands apart from them. */
    const xmlNode *chroma_action, *chroma_boundary;
};

/* Where a task stands in a campaign of the short dialect; NULL where that does not apply. */
enum label { CFG_LABEL, SOURCE_LABEL, MASS_LABEL, SINK_LABEL, LABELS };
#define LABEL_NAMES "cfg", "source", "mass", "sink"

enum operand { LINKS, FIRST, SECOND, OPERANDS };

enum audit_result { UNAUDITED, PASSES, MISSES_SLICES, MISSES_TOLERANCE };

struct doubt {
    bool of_tails, of_inputs;
    double pion_fall;
    enum audit_result audit; /* of a solve's propagator */
};

struct task {
    enum task_kind kind;
    const xmlNode *node;         /* for messages */
    const xmlNode *chroma_input; /* its element in a Chroma job */
    const char *object;          /* the name that it makes or erases */
    const char *operand_name[OPERANDS];
    const char *label[LABELS];
    const char *xml_file; /* takes its part of the report */
    struct field_file file;
    bool shares_file;  /* with other objects, under other names within it */
    bool takes_source; /* a READ of the source in a USQCD file; that of the propagator is next */
    bool continues;    /* the task before it, as one measurement of the report */

    struct gauge_spec gauge;
    /* What SMEAR_LINKS does, and what the others want done to their links first. */
    struct link_smearing link_smearing;
    bool is_implied;      /* a SMEAR_LINKS that job_add made for the next task */
    struct source source; /* or a sink */
    struct solve_spec solve;
    struct spectrum_plan spectrum;

    /* Set by job_bind: */
    struct task *operand[OPERANDS]; /* the tasks that made them */
    const struct task *writer;      /* the earlier task that writes the file that this one reads, or NULL */
    struct task *holder; /* of the object's memory: this task, or an earlier one whose object is the same */
    const struct task *last_user;  /* of that memory, which may be the holder itself */
    const struct task *next_solve; /* of a SOLVE, if that has the same links; job_settle sets it */
    /* The object's XML. Unless `config` is NULL, the record lacks Config_info, and that is its content. */
    const char *record, *config;
    struct provenance provenance;
    uint64_t digest, former_digest, input_digest, former_input_digest; /* job/plan/digest.h */
    uint64_t other_seed;                                               /* of noise: job/plan/former_noise.h */
    const char *checksum; /* that its input file states, or NULL */
    /* The MAKE_GAUGE that the object stems from, or else the READ whose record tells of that field: */
    struct task *origin;
    struct field_identity
        identity; /* of an origin's field; job/plan/origins.h completes it when the links are there */
    const struct task *warned_of; /* the last MAKE_GAUGE that an origin could not be matched with */
    bool reads_checked_tails;     /* by the stamp of its input file */

    /* Set for --resume and --verify: */
    bool is_stored; /* its output exists, and stays */
    bool is_skipped, is_verified;
    bool has_cleared_tails, has_cleared_inputs; /* of a SOLVE */
    struct doubt doubt;      /* about its output; see job/plan/doubts.h, also for what is cleared */
    struct field_file guess; /* of a SOLVE, unless it has no path */
};

/* job/setbacks.h */
struct setbacks {
    int count, unlisted;
    bool has_bad_input;
    const char *names, *first_cause;
};

struct job {
    struct xml_input xml; /* owns all strings and nodes */
    bool is_chroma;
    int lattice[4];
    const xmlNode *lattice_node;
    struct task *tasks; /* the first is MAKE_GAUGE */
    int task_count, task_room, solve_count;
    int field_count; /* of a short job's gauge fields */
    struct setbacks setbacks;
    bool is_only_checked; /* by a dry run that does not look at stored results */
    bool is_verified;     /* in place of being run */
    bool is_reviewed;     /* the same for its propagators in doubt, whose findings only go into their tasks */
    const char *saved_work; /* job/outputs/saved_work.h, as for the next */
    bool shares_saved_work;
};

void job_release(struct job *job);

/* For the dialects: a task with defaults; and a copy of it at the job's end, unless a failure stands. */
struct task task_of(enum task_kind kind, const xmlNode *node);
void job_add(struct job *job, const struct task *task);

/* The path of its output, and the place within a file that it shares. It lives as long as the job. */
const char *output_name(const struct job *job, const struct task *task);

/* The links that a task names, before any smearing of its own. */
static inline const struct task *named_links(const struct task *task)
{
    const struct task *links = task->operand[LINKS];
    return links->is_implied ? links->operand[LINKS] : links;
}

static inline bool reads_file(const struct task *task)
{
    return task->file.path && (task->kind == MAKE_GAUGE || task->kind == READ);
}

static inline bool writes_file(const struct task *task)
{
    return task->file.path && !reads_file(task);
}

/* The SOLVE whose very propagator the task writes, or NULL. */
static inline struct task *written_solve(const struct task *task)
{
    struct task *holder =
        task->kind == WRITE && task->file.is_propagator ? task->operand[FIRST]->holder : NULL;
    return holder && holder->kind == SOLVE ? holder : NULL;
}

static inline bool ends_entry(const struct job *job, const struct task *task)
{
    return task + 1 == job->tasks + job->task_count || !task[1].continues;
}

#endif
