/* A task makes a named object, a file or an entry of the report, from objects that earlier tasks have made.
 * All that differs between kinds of task is in their types, which job/tasks/types.h lists. Code outside that
 * folder and the dialects asks a type for a property, or calls a hook, and never asks which type it is. */
#ifndef JOB_TASK_H
#define JOB_TASK_H

#include "api/quiver.h"
#include "io/field_file.h"
#include "job/outputs/stored.h"
#include "job/plan/field_identity.h"
#include "job/plan/provenance.h"
#include "job/tasks/types.h"
#include "physics/gauge/link_smearing.h"

struct binding;   /* job/plan/bind.h */
struct job;       /* job/job.h */
struct parameter; /* job/plan/parameters.h */
struct task;
struct workshop; /* job/workshop/workshop.h */

/* A QUARK_OBJECT is a source or a propagator. */
enum object_kind { NO_OBJECT, LINKS_OBJECT, QUARK_OBJECT };

enum operand { LINKS, FIRST, SECOND, OPERANDS };

/* Members that do not apply are left zero, and so are hooks that have nothing to do. */
struct task_type {
    const char *name; /* of its entry in the report */
    enum task_number digest_number;
    enum object_kind result, operands[OPERANDS];

    size_t parameter_bytes;             /* of the struct that holds a task's own parameters */
    const struct parameter *parameters; /* its table */

    /* The task's file, if it has a path: */
    bool reads_its_file; /* or else it writes it */
    bool stores_operand; /* unchanged, so that a later task may read it back */
    bool
        reuses_its_file; /* one that exists is no obstacle: the task reads it, and other jobs may do so too */
    double (*output_bytes)(const struct job *, const struct task *); /* roughly */
    output_checker *check_output;                                    /* for --resume and --verify */

    /* A side file holds no digest, so --resume goes by the task's entry, and by whether all are there. */
    bool (*lacks_side_file)(const struct job *, const struct task *);

    /* Its entry in the report: */
    bool echoes_input;     /* in a Chroma job, it repeats the task's XML and the observables of its links */
    bool has_bare_entry;   /* it only names a file, and so is worth no work and is never in doubt */
    bool runs_whole_entry; /* tasks that share an entry are all run, or all skipped */

    bool writes_series; /* its output and those of its neighbours share a group, and are meant to be averaged
                         */
    bool has_currents; /* if it uses links, they must be those of its operands' solves, and no smeared copy */

    /* Its worth: */
    bool is_costly;       /* it counts as a solve: a job that stops saves its object, and resumes from that */
    bool is_slow;         /* a resumed job does not run it again for its entry alone */
    bool gives_result;    /* that a user would miss */
    bool may_stop_before; /* false for quick ones, such as the writing of a result that is ready */
    /* It finds an eigenspace, which later solves fetch even if it is skipped. A job that stops saves that. */
    bool deflates_solves;
    const char *advice_if_lost; /* refuses a job in which neither a file nor a report takes the result */

    /* Before any work, and in this order. Failures go to the job's status.
     *
     * Collective, once the operands are known: checks the task, and completes what its digest needs. */
    void (*bind)(const struct binding *, struct task *);
    /* Whether the result depends on the links, which must then be those that the operands were made on. */
    bool (*uses_links)(const struct task *);
    /* Sets the `record`, `config` and `origin` of its object. It is called again if an operand's record
     * changes. */
    void (*record)(const struct job *, struct task *);
    /* An earlier task whose object is equal to this one's, and can stand for it; or NULL. */
    struct task *(*equal_maker)(struct task *);

    /* How it solves, if its result is only as good as a solver makes it. */
    const qv_solver_options *(*solver)(const struct task *);

    /* Collective, also in a dry pass. Makes the object or the file, and fills in the entry, which may be
     * NULL. */
    void (*run)(struct workshop *, const struct task *, xmlNode *entry);
    /* The same for --verify: judges the stored copies of its object against its operands. */
    void (*audit)(struct workshop *, const struct task *, xmlNode *entry);
};

/* Where a task stands in a campaign of the short dialect; NULL where that does not apply. */
enum label { CFG_LABEL, SOURCE_LABEL, MASS_LABEL, SINK_LABEL, LABELS };
#define LABEL_NAMES "cfg", "source", "mass", "sink"

enum audit_result { UNAUDITED, PASSES, MISSES_SLICES, MISSES_TOLERANCE };

/* job/plan/doubts.h */
struct doubt {
    bool of_tails, of_inputs;
    double pion_fall;
    enum audit_result audit; /* of a solve's propagator */
};

struct task {
    /* Set by a dialect: */
    const struct task_type *type;
    void *parameters;            /* the type's own struct, which the job owns */
    const xmlNode *node;         /* for messages */
    const xmlNode *chroma_input; /* its element in a Chroma job */
    const char *entry_name;      /* in the report; NULL for its type's name */
    const char *object;          /* the name that it makes or erases */
    const char *operand_name[OPERANDS];
    struct link_smearing link_smearing; /* what it wants done to its links first */
    const char *label[LABELS];
    const char *xml_file; /* takes its part of the report */
    struct field_file file;
    bool is_implied;        /* it smears the links or a propagator for a task that follows */
    bool shares_file;       /* with other objects, under other names within it */
    bool omits_correlators; /* from its entry, since its file has them */
    bool continues;         /* the task before it, as one measurement of the report */

    /* Set by check_files and job_bind: */
    const struct task *writer;      /* the earlier task that writes the file that this one reads, or NULL */
    struct task *operand[OPERANDS]; /* the tasks that made them */
    struct task *holder; /* of the object's memory: this task, or an earlier one whose object is the same */
    const struct task *last_user; /* of that memory, which may be the holder itself */
    /* The object's XML. Unless `config` is NULL, the record lacks Config_info, and that is its content. */
    const char *record, *config;
    struct provenance provenance;
    uint64_t digest, former_digest, input_digest, former_input_digest; /* job/plan/digest.h */
    const char *checksum;     /* that its input file states, or NULL */
    bool reads_checked_tails; /* by the stamp of that file */
    bool has_checked_tails;   /* see checks_tails in job/plan/doubts.h */

    /* The task that made the gauge field that the object stems from, or else the one that read a record which
     * tells of that field. job/plan/origins.h uses this, and the rest of an origin: */
    struct task *origin;
    struct field_identity identity; /* it is completed when the links are there */
    const struct task *warned_of;   /* the last field that it could not be matched with */
    bool may_be_stand_in;           /* its links are a mere start, such as unit links */

    /* Set for --resume and --verify: */
    bool is_stored; /* its output exists, and stays */
    bool is_skipped, is_verified;
    struct doubt doubt;                         /* about its output */
    bool has_cleared_tails, has_cleared_inputs; /* of a solve: see job/plan/doubts.h */
    struct field_file guess;                    /* of a solve or a search, unless it has no path */
};

/* The links that a task names, before any smearing of its own. */
static inline const struct task *named_links(const struct task *task)
{
    const struct task *links = task->operand[LINKS];
    return links->is_implied ? links->operand[LINKS] : links;
}

/* Whether it brings a new gauge field into the job, and not one that it derives from another. */
static inline bool begins_field(const struct task *task)
{
    return task->type->result == LINKS_OBJECT && task->type->operands[LINKS] == NO_OBJECT;
}

/* Whether it makes a gauge-fixed copy, which is another field to propagators than the one it derives from. */
static inline bool changes_gauge(const struct task *task)
{
    return task->type->result == LINKS_OBJECT && task->origin == task && !begins_field(task);
}

static inline bool reads_file(const struct task *task)
{
    return task->file.path && task->type->reads_its_file;
}

static inline bool writes_file(const struct task *task)
{
    return task->file.path && !task->type->reads_its_file;
}

/* Which of its operands a task stores, if its type stores one. */
static inline enum operand stored_operand(const struct task *task)
{
    return task->file.is_propagator ? FIRST : LINKS;
}

/* NULL if the task solves nothing. */
static inline const qv_solver_options *solver_of(const struct task *task)
{
    return task->type->solver ? task->type->solver(task) : NULL;
}

/* The solve whose very propagator the task writes, or NULL. */
static inline struct task *written_solve(const struct task *task)
{
    if (!task->type->stores_operand)
        return NULL;
    struct task *holder = task->operand[stored_operand(task)]->holder;
    return solver_of(holder) ? holder : NULL;
}

#endif
