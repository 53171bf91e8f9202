#include "job/plan/bind.h"

#include "io/field_inspection.h"
#include "job/plan/averages.h"
#include "job/plan/digest.h"
#include "job/plan/doubts.h"
#include "job/plan/origins.h"
#include "job/plan/records.h"
#include "job/xml/xml_memory.h"

#include <inttypes.h>
#include <libxml/hash.h>
#include <string.h>

static void bind_operands(const struct job *job, xmlHashTable *makers, struct task *task)
{
    for (enum operand n = 0; n < OPERANDS; n++) {
        const char *name = task->operand_name[n];
        if (!name)
            continue;
        const struct task *maker = task->operand[n] = xmlHashLookup(makers, BAD_CAST name);
        if (!maker)
            xml_fail(&job->xml, task->node, "there is no %s \"%s\" at this point",
                     n == LINKS ? "gauge field" : "object", name);
        else if ((maker->provenance.stage == GAUGE_FIELD) != (n == LINKS))
            xml_fail(&job->xml, task->node, "the object \"%s\" is not %s", name,
                     task->kind == WRITE ? "of the type that is to be written"
                     : n == LINKS        ? "a gauge field"
                                         : "a source or a propagator");
        else
            maker->holder->last_user = task;
    }
}

/* The short dialect's names are its own, and it uses them again. */
static void bind_name(const struct job *job, xmlHashTable *makers, struct task *task)
{
    const xmlChar *name = BAD_CAST task->object;
    if (task->kind == ERASE && xmlHashRemoveEntry(makers, name, NULL))
        xml_fail(&job->xml, task->node, "there is no object \"%s\" at this point", name);
    if (task->kind == ERASE || !name)
        return;
    if (job->is_chroma && !task->is_implied && xmlHashLookup(makers, name))
        xml_fail(&job->xml, task->node, "the object \"%s\" exists already", name);
    if (xmlHashUpdateEntry(makers, name, task, NULL))
        status_fail(job->xml.status, MACHINE_FAILED, "out of host memory for the job's names");
}

/* Takes text for xmlFree. */
static const char *kept(const struct job *job, char *text)
{
    if (!text)
        status_fail(job->xml.status, MACHINE_FAILED, "out of host memory for a record");
    const char *copy = xml_string(&job->xml, "%s", text ? text : "");
    xmlFree(text);
    return copy;
}

static void take_header(const struct job *job, struct task *task, struct comm *comm)
{
    struct field_header header;
    const uint32_t *sums = header.part->checksum.word;
    if (!field_file_inspect(&header, &task->file, job->lattice, comm))
        digest_input(task, &header, !job->is_only_checked, comm);
    xml_blame(&job->xml, task->node);
    if (task->takes_source && header.format != USQCD_FORMAT)
        xml_fail(&job->xml, task->node, "%s is no USQCD propagator file", task->file.path);
    if (header.description)
        task->record = xml_string(&job->xml, "%s", header.description);
    if (header.checksum_kind != NO_CHECKSUM)
        task->checksum =
            xml_string(&job->xml, header.checksum_kind == WORD_SUM ? "%08x" : "%08x %08x", sums[0], sums[1]);
    field_header_release(&header);
}

static void describe_input(const struct job *job, struct task *task, struct comm *comm)
{
    const struct task *write = task->operand[FIRST];
    task->operand[FIRST] = NULL;
    if (write) {
        const struct task *written = write->operand[task->kind == READ ? FIRST : LINKS];
        task->record = written->record;
        task->config = written->config;
        task->origin = written->origin;
        if (task->takes_source && write->file.format != USQCD_FORMAT)
            xml_fail(&job->xml, task->node, "%s is no USQCD propagator file", task->file.path);
        task->input_digest = write->digest;
        task->former_input_digest = write->former_digest;
        return;
    }
    if (task->file.path)
        take_header(job, task, comm);
    if (!task->record)
        task->record = kept(job, task->kind == READ ? (char *)xmlCharStrdup("<propagator/>")
                                                    : gauge_record(&task->gauge, task->file.path));
}

static bool is_read_with_source(const struct task *task)
{
    return task->kind == READ && task->continues;
}

/* A USQCD file has the source too. */
static void bind_source(const struct job *job, struct task *task)
{
    struct task *maker = task->operand[FIRST];
    if (maker->kind != SOLVE && !is_read_with_source(maker)) {
        xml_fail(&job->xml, task->node,
                 "only a propagator that the job solves for can be written with its source");
        return;
    }
    task->operand[SECOND] = maker->kind == SOLVE ? maker->operand[FIRST] : maker - 1;
    task->operand[SECOND]->holder->last_user = task;
}

static bool same_smearing(const struct link_smearing *a, const struct link_smearing *b)
{
    return a->kind == b->kind && a->steps == b->steps && a->directions == b->directions &&
           a->max_sweeps == b->max_sweeps && a->accuracy == b->accuracy && a->weight[0] == b->weight[0] &&
           a->weight[1] == b->weight[1] && a->weight[2] == b->weight[2];
}

static struct task *holder_for(struct task *task)
{
    if (task->kind == SMEAR_SINK && task->source.profile == POINT)
        return task->operand[FIRST]->holder;
    const struct task *links = task->operand[LINKS];
    for (struct task *earlier = task - 1; task->kind == SMEAR_LINKS && earlier > links; earlier--)
        if (earlier->kind == SMEAR_LINKS && earlier->operand[LINKS] == links &&
            same_smearing(&earlier->link_smearing, &task->link_smearing))
            return earlier->holder;
    return task;
}

static void require_stage(const struct job *job, const struct task *task, enum operand n, enum stage stage)
{
    static const char *const names[] = {[SOURCE] = "a source",
                                        [PROPAGATOR] = "a propagator whose sink is yet to be smeared",
                                        [SINK_SMEARED] = "a propagator that has been through SINK_SMEAR"};
    const struct task *maker = task->operand[n];
    if (maker->provenance.stage == stage)
        return;
    if (maker->kind == READ)
        xml_fail(&job->xml, task->node, "the record of %s does not describe %s", maker->file.path,
                 names[stage]);
    else
        xml_fail(&job->xml, task->node, "the object \"%s\" is not %s", maker->object, names[stage]);
}

static void check_place(const struct job *job, const struct task *task)
{
    const int *at = task->source.at;
    for (int mu = 0; mu < 4; mu++)
        if (at[mu] < 0 || at[mu] >= job->lattice[mu])
            xml_fail(&job->xml, task->node,
                     "the source at %d %d %d %d is off the lattice %d %d %d %d, whose coordinates start at 0",
                     XYZT(at), XYZT(job->lattice));
}

static void plan_spectrum(const struct job *job, struct task *task)
{
    require_stage(job, task, FIRST, SINK_SMEARED);
    require_stage(job, task, SECOND, SINK_SMEARED);
    const struct provenance *a = &task->operand[FIRST]->provenance, *b = &task->operand[SECOND]->provenance;
    struct spectrum_plan *plan = &task->spectrum;
    const char *difference = a->frame.direction != b->frame.direction || a->frame.slice != b->frame.slice
                                 ? "slice of their sources"
                             : a->source.type != b->source.type ? "type of their sources"
                             : a->sink.type != b->sink.type     ? "type of their sinks"
                             : plan->baryons && memcmp(a->boundary, b->boundary, sizeof a->boundary) != 0
                                 ? "boundary"
                                 : NULL;
    if (difference)
        xml_fail(&job->xml, task->node, "the two propagators differ in the %s", difference);
    if (a->source.profile < 0 || a->source.profile == NOISE || a->sink.profile < 0)
        xml_fail(&job->xml, task->node,
                 "a spectrum needs point, shell or wall sources and sinks, not %s and %s", a->source.type,
                 a->sink.type);
    if (a->frame.slice >= job->lattice[a->frame.direction])
        xml_fail(&job->xml, task->node, "the propagator's record puts its source off the lattice");
    plan->frame = a->frame;
    plan->boundary = a->boundary[a->frame.direction];
    plan->currents &= a->sink.profile == POINT;
    if (plan->average_momenta && plan->max_momentum2)
        plan_averages(job, task);
}

/* The short dialect solves for whatever a file holds, and contracts a smeared sink as it is. */
static void describe_derived(const struct job *job, struct task *task)
{
    const struct task *first = task->operand[FIRST];
    if (task->kind == SMEAR_SINK && !job->is_chroma && task->source.profile == POINT &&
        first->provenance.stage == SINK_SMEARED) {
        task->record = first->record;
        task->config = first->config;
        return;
    }
    if (task->kind == MAKE_SOURCE)
        check_place(job, task);
    if (task->kind == SOLVE && job->is_chroma) {
        require_stage(job, task, FIRST, SOURCE);
        task->solve.solver.slice_direction = first->provenance.frame.direction;
    }
    if (task->kind == SOLVE && task->solve.spins != ALL_SPINS && first->provenance.source.profile == NOISE)
        xml_fail(&job->xml, task->node, "a noise source must be solved for in all spins");
    if (task->kind == SMEAR_SINK)
        require_stage(job, task, FIRST, PROPAGATOR);
    task->record = kept(job, derived_record(task));
    /* Smearing a sink on a copy of the field, or on a stand-in, does not change where a propagator is from.
     */
    if (task->kind == SMEAR_SINK && first->origin != task->operand[LINKS]->origin)
        task->config = first->config;
    else if (task->kind != SMEAR_LINKS)
        task->config = named_links(task)->record;
}

/* An element makes its source anew for each mass. Two that make the same one add nothing to an average, and
 * would make its error seem smaller. */
static void require_own_noise(const struct job *job, xmlHashTable *makers, struct task *task)
{
    const struct noise_source *noise = &task->source.noise;
    const xmlChar *key =
        BAD_CAST xml_string(&job->xml, "%" PRIu64 " %d %d %d %d %d", noise->seed, noise->roots,
                            noise->by_spin, noise->by_colour, noise->first_slice, noise->last_slice),
                  *field = BAD_CAST task->label[CFG_LABEL];
    const struct task *earlier = xmlHashLookup2(makers, key, field);
    if (earlier && earlier->node != task->node)
        xml_fail(&job->xml, task->node,
                 "the sources \"%s\" and \"%s\" are the same noise; give each its own seed",
                 earlier->label[SOURCE_LABEL], task->label[SOURCE_LABEL]);
    else if (!earlier && xmlHashAddEntry2(makers, key, field, task))
        status_fail(job->xml.status, MACHINE_FAILED, "out of host memory for the job's names");
}

/* Fields of one name in different jobs get different noise. There is only one field of unit links. */
static void seed_by_field(struct task *source)
{
    const struct task *links = named_links(source);
    source->other_seed = source->source.noise.seed;
    if (links->gauge.origin != GAUGE_UNIT)
        source->source.noise.seed ^= links->digest >> 1;
}

static void bind_task(const struct job *job, xmlHashTable *makers, struct task *task, struct comm *comm)
{
    bind_operands(job, makers, task);
    bind_name(job, makers, task);
    if (comm_agree(comm))
        return;
    if (task->kind == SPECTRUM)
        plan_spectrum(job, task);
    if (task->kind == WRITE && task->file.format == USQCD_FORMAT)
        bind_source(job, task);
    const bool is_input = task->kind == MAKE_GAUGE || task->kind == READ;
    if (is_input)
        describe_input(job, task, comm);
    if (task->kind == MAKE_SOURCE && task->source.profile == NOISE)
        seed_by_field(task);
    set_digests(task, job->lattice);
    task->file.has_checked_tails = checks_tails(task);
    check_origins(job, task);
    if (!task->object || task->kind == ERASE)
        return;
    if (task->kind == MAKE_SOURCE && task->source.profile == NOISE)
        require_own_noise(job, makers, task);
    if (!is_input)
        describe_derived(job, task);
    if (task->takes_source)
        task->record = kept(job, source_record(task->record));
    if (task->kind != MAKE_GAUGE && task->kind != SMEAR_LINKS)
        task->provenance = provenance_of(task->record, &job->xml);
    trace_origin(job, task);
    task->holder = holder_for(task);
    task->holder->last_user = task;
}

void job_describe_again(const struct job *job, struct task *task)
{
    set_digests(task, job->lattice);
    if (task->object)
        describe_derived(job, task);
}

int job_bind(struct job *job, struct comm *comm)
{
    xmlHashTable *makers = xmlHashCreate(0);
    for (struct task *task = job->tasks; task < job->tasks + job->task_count && !comm_agree(comm); task++) {
        bind_task(job, makers, task, comm);
        xml_memory_check(comm->status);
    }
    xmlHashFree(makers, NULL);
    return comm_agree(comm);
}

void job_settle(struct job *job)
{
    const struct task *next_solve = NULL;
    for (int n = job->task_count - 1; n >= 0; n--) {
        struct task *task = &job->tasks[n];
        if (is_read_with_source(task)) /* the two have one entry in the report */
            task->is_skipped = task[-1].is_skipped = task->is_skipped && task[-1].is_skipped;
        if (task->is_skipped || (task->is_verified && task->kind != SOLVE))
            continue;
        for (enum operand i = 0; i < OPERANDS; i++)
            if (task->operand[i])
                task->operand[i]->is_skipped = false;
        if (task->holder)
            task->holder->is_skipped = false;
        if (task->kind != SOLVE)
            continue;
        if (next_solve && next_solve->operand[LINKS]->holder == task->operand[LINKS]->holder)
            task->next_solve = next_solve;
        next_solve = task;
    }
}
