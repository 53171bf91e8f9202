#include "job/plan/doubts.h"

#include "io/file_xml.h"
#include "job/plan/digest.h"
#include "job/plan/parameters.h"
#include "lib/base/text.h"
#include "physics/contractions/correlator.h"
#include "physics/quarks/propagator.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* A residual of tolerance |b| meets the bound on every slice whose solution has a square norm of tolerance
 * |b|^2 or more. A pion's largest value is about |b|^2 over this, or more. */
#define SOURCE_OVER_PION 25

enum { MOST_SOLVES = 2 };

struct solves {
    int count;
    const struct task *of[MOST_SOLVES];
    int checked_inputs; /* propagators from other jobs whose stamps vouch for their tails */
};

static bool reads_from_another_job(const struct task *task)
{
    return task->type->result == QUARK_OBJECT && reads_file(task) && !task->writer;
}

/* The task that solved for the propagator which this one stems from, or read it from another job; or NULL. */
static const struct task *first_maker(const struct task *task)
{
    while (task && !solver_of(task) && !reads_from_another_job(task))
        task = task->writer ? task->writer : task->operand[FIRST];
    return task;
}

/* A result is made from one propagator or two. What a file stores beside its operand is no part of that. */
static struct solves solves_behind(const struct task *task)
{
    const struct task *second = task->type->stores_operand ? NULL : task->operand[SECOND];
    const struct task *makers[MOST_SOLVES] = {first_maker(task), first_maker(second)};
    struct solves solves = {0};
    for (int n = 0; n < MOST_SOLVES; n++) {
        if (makers[n] && solver_of(makers[n]))
            solves.of[solves.count++] = makers[n];
        else if (makers[n])
            solves.checked_inputs += makers[n]->reads_checked_tails;
    }
    return solves;
}

static int count_stops(const struct task *task, qv_stop stop)
{
    const struct solves solves = solves_behind(task);
    int count = 0;
    for (int n = 0; n < solves.count; n++)
        count += solver_of(solves.of[n])->stop == stop;
    return count;
}

bool checks_tails(const struct task *task)
{
    const struct solves solves = solves_behind(task);
    return solves.count + solves.checked_inputs > 0 && !count_stops(task, QV_STOP_LATTICE);
}

/* Even with stop="slices", release 1.0.0 let a tail underflow in single precision. */
static bool may_have_underflown(const struct task *task)
{
    return writes_file(task) && task->file.precision == SINGLE && count_stops(task, QV_STOP_SLICES);
}

struct doubt doubt_about(const struct task *task, const struct stored *stored)
{
    return (struct doubt){.of_tails = !stored->has_checked_tails &&
                                      (count_stops(task, QV_STOP_AUTO) || may_have_underflown(task)),
                          .of_inputs = stored->inputs != task->digest,
                          .pion_fall = stored->pion_fall};
}

/* In the record of a propagator, by any of Chroma's names; or else a usual one. */
static double stated_tolerance(const char *record)
{
    static const char *const tags[] = {"RsdTarget", "RsdCG", "RsdBiCGStab", "RsdMR"};
    double tolerance;
    for (int n = 0; n < COUNT_OF(tags); n++)
        if (parse_reals(tag_value(&(struct short_text){0}, record, tags[n]), &tolerance, 1))
            return tolerance;
    return 1e-8;
}

/* A solve leaves errors of about its tolerance, and a slice should stand well clear of those. */
int slices_of_noise(const struct task *read, const double *pion, int slices)
{
    const bool is_vouched_for =
        read->writer || read->reads_checked_tails || strstr(read->record, "<EachTimeSlice>");
    if (!is_solved_stage(read->provenance.stage) || is_vouched_for)
        return 0;
    double largest = 0;
    for (int t = 0; t < slices; t++)
        largest = fmax(largest, pion[t]);
    const double noise = largest * pow(10 * stated_tolerance(read->record), 2);
    int small = 0, zeros = 0;
    for (int t = 0; t < slices; t++) {
        small += pion[t] < noise;
        zeros += pion[t] == 0;
    }
    return small > zeros ? small : 0; /* an open boundary has only zeros */
}

static bool falls_little(const struct task *solve, double fall)
{
    return fall >= SOURCE_OVER_PION * solver_of(solve)->tolerance;
}

bool are_tails_cleared(const struct task *task, double fall)
{
    const struct solves solves = solves_behind(task);
    bool cleared = !may_have_underflown(task);
    for (int n = 0; n < solves.count; n++) {
        const struct task *solve = solves.of[n];
        cleared &=
            solver_of(solve)->stop != QV_STOP_AUTO || solve->has_cleared_tails || falls_little(solve, fall);
    }
    return cleared;
}

bool are_inputs_cleared(const struct task *task)
{
    const struct solves solves = solves_behind(task);
    bool cleared = solves.count > 0 && !former_fault_of(task);
    for (int n = 0; n < solves.count; n++)
        cleared &= solves.of[n]->has_cleared_inputs;
    return cleared;
}

/* Of prop_corr, or 0 if the entry has none. The mark after an entry ends any number. */
static double fall_in_entry(struct span entry)
{
    static const char tag[] = "<prop_corr>";
    const char *at = entry.start ? memmem(entry.start, entry.size, tag, strlen(tag)) : NULL;
    if (!at)
        return 0;
    double values[MAX_EXTENT];
    int count = 0;
    for (at += strlen(tag); count < MAX_EXTENT; count++) {
        char *end;
        values[count] = strtod(at, &end);
        if (end == at)
            break;
        at = end;
    }
    return fall_of(values, count, 1);
}

/* prop_corr runs along direction 3. */
static bool is_cleared_by_entry(const struct task *task, const struct journal *journal)
{
    const qv_solver_options *solver = solver_of(task);
    if (!solver || (solver->slice_direction >= 0 && solver->slice_direction != 3))
        return false;
    return falls_little(task, fall_in_entry(journal_find(journal, former_digest_of_entry(task))));
}

int clear_tails_by_entries(struct job *job, const struct journal *journal, struct comm *comm)
{
    bool *is_cleared = allocate_handle(comm->status, job->task_count * sizeof *is_cleared);
    if (!comm_agree(comm)) {
        for (int n = 0; n < job->task_count; n++)
            is_cleared[n] = is_cleared_by_entry(&job->tasks[n], journal);
        comm_broadcast(comm, is_cleared, job->task_count * sizeof *is_cleared);
        for (int n = 0; n < job->task_count; n++)
            job->tasks[n].has_cleared_tails |= is_cleared[n];
    }
    free(is_cleared);
    return comm->status->code;
}

/* Whether the task's part of an entry that release 1.0.0 wrote still holds. */
static bool is_former_entry_cleared(const struct task *task)
{
    const bool has_good_tails = task->type->has_bare_entry || are_tails_cleared(task, 0);
    const bool has_good_inputs = task->digest == task->former_digest || are_inputs_cleared(task);
    return has_good_tails && has_good_inputs;
}

struct span trusted_entry(const struct journal *journal, const struct task *last)
{
    const struct span entry = journal_find(journal, digest_of_entry(last));
    if (entry.start)
        return entry;
    for (const struct task *task = last; is_former_entry_cleared(task); task--)
        if (!task->continues)
            return journal_find(journal, former_digest_of_entry(last));
    return (struct span){0};
}
