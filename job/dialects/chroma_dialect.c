#include "job/dialects/chroma_dialect.h"

#include "job/dialects/chroma_blockers.h"
#include "job/dialects/chroma_files.h"
#include "job/dialects/chroma_gauge_tasks.h"
#include "job/dialects/chroma_propagator.h"
#include "job/dialects/chroma_smearing.h"
#include "job/dialects/chroma_tags.h"
#include "job/dialects/chroma_task.h"
#include "job/dialects/new_task.h"
#include "job/dialects/noise/chroma_noise.h"
#include "job/dialects/three_point/chroma_three_point.h"
#include "job/tasks/erase.h"
#include "job/tasks/gauge/charge.h"
#include "job/tasks/gauge/fix_gauge.h"
#include "job/tasks/gauge/gradient_flow.h"
#include "job/tasks/make_gauge.h"
#include "job/tasks/make_source.h"
#include "job/tasks/plaquette.h"
#include "job/tasks/read.h"
#include "job/tasks/smear_links.h"
#include "job/tasks/smear_sink.h"
#include "job/tasks/solve/solve.h"
#include "job/tasks/spectrum.h"
#include "job/tasks/write.h"

#include <limits.h>

#define GAUGE_OBJECT "default_gauge_field"

static const struct cfg_type {
    const char *name;
    enum gauge_origin origin;
    enum file_format format; /* where the file's content does not tell */
    bool has_reunit;
} cfg_types[] = {
    {.name = "UNIT", .origin = GAUGE_UNIT},
    {.name = "WEAK_FIELD", .origin = GAUGE_WEAK_FIELD},
    {.name = "DISORDERED", .origin = GAUGE_DISORDERED},
    {.name = "CERN", .origin = GAUGE_FILE, .format = OPENQCD_FORMAT},
    {.name = "NERSC", .origin = GAUGE_FILE},
    {.name = "MILC", .origin = GAUGE_FILE},
    {.name = "SZINQIO", .origin = GAUGE_FILE, .has_reunit = true},
    {.name = "SCIDAC", .origin = GAUGE_FILE, .has_reunit = true},
};

static const struct cfg_type *choose_cfg_type(const struct xml_input *in, const xmlNode *name)
{
    const char *names[COUNT_OF(cfg_types) + 1] = {NULL};
    for (int n = 0; n < COUNT_OF(cfg_types); n++)
        names[n] = cfg_types[n].name;
    return &cfg_types[chroma_choice(in, name, names)];
}

/* Only a random start uses the seed. */
static void read_generator(struct job *job, const xmlNode *root, struct gauge_spec *gauge)
{
    const struct xml_input *in = &job->xml;
    const bool is_random = gauge->origin == GAUGE_WEAK_FIELD || gauge->origin == GAUGE_DISORDERED;
    const xmlNode *generator = is_random ? chroma_optional(in, root, "RNG") : xml_optional(in, root, "RNG");
    job->chroma_seed = read_chroma_seed(in, xml_required(in, generator, "Seed"));
    if (!is_random)
        return;
    gauge->chain.seed = job->chroma_seed;
    if (gauge->chain.seed % (1ULL << 47) == 0)
        xml_fail(in, generator, "a seed of zero makes the generator return nothing but zero");
}

static void read_gauge(struct job *job, const xmlNode *root, const xmlNode *parameters)
{
    const struct xml_input *in = &job->xml;
    const xmlNode *group = xml_required(in, root, "Cfg");
    const struct cfg_type *type = choose_cfg_type(in, xml_required(in, group, "cfg_type"));
    struct gauge_spec gauge = {.origin = type->origin};
    struct task task = task_of(&make_gauge_type, group);
    task.object = GAUGE_OBJECT;
    if (gauge.origin == GAUGE_FILE) {
        task.node = xml_required(in, group, "cfg_file");
        task.file.path = xml_text(in, task.node);
        task.file.format = type->format;
        xml_flag(in, chroma_optional(in, group, "any_links"), &task.file.admits_any_links);
    }
    if (type->has_reunit)
        xml_flag(in, chroma_optional(in, group, "reunit"), &gauge.reunitarise);
    chroma_set_aside(in);
    job->lattice_node = xml_required(in, parameters, "nrow");
    xml_ints(in, job->lattice_node, job->lattice, 4, 1, MAX_EXTENT);
    read_generator(job, root, &gauge);
    job_add(job, &task, &gauge);
}

static void read_link_smear(struct job *job, struct task *task)
{
    task->object = chroma_object_name(&job->xml, task, "linksmear_id");
    struct link_smearing smearing = NO_LINK_SMEARING;
    read_chroma_link_smearing(&job->xml, chroma_parameters(&job->xml, task), &smearing);
    job_add(job, task, &smearing);
}

static void read_plaquette(struct job *job, struct task *task)
{
    enum { PERIODIC, SIMPLE, SMEARED };
    const struct xml_input *in = &job->xml;
    chroma_version(in, chroma_parameters(in, task), 2, 2);
    const xmlNode *state = chroma_optional(in, chroma_parameters(in, task), "GaugeState");
    const int links =
        state ? chroma_choice(in, xml_required(in, state, "Name"),
                              NAMES("PERIODIC_GAUGE_STATE", "SIMPLE_GAUGE_STATE", "STOUT_GAUGE_STATE"))
              : PERIODIC;
    if (links != PERIODIC)
        chroma_choice(in, xml_required(in, chroma_optional(in, state, "GaugeBC"), "Name"),
                      NAMES("PERIODIC_GAUGEBC"));
    if (links == SMEARED)
        read_chroma_stout_state(in, state, &task->link_smearing);
    chroma_read_xml_file(in, task);
    job_add(job, task, NULL);
}

static void read_source_task(struct job *job, struct task *task, bool makes_fermion)
{
    const struct xml_input *in = &job->xml;
    task->object = chroma_object_name(in, task, "source_id");
    struct source_spec spec = {.source = DEFAULT_PROFILE};
    read_chroma_source(in, chroma_parameters(in, task), task, &spec.source);
    if (makes_fermion && spec.source.profile != ZN_NOISE)
        chroma_unsupported(in, task->node, "MAKE_SOURCE_FERM of any source but RAND_DILUTE_ZN_SOURCE");
    if (!makes_fermion && spec.source.profile == ZN_NOISE)
        xml_fail(in, task->node, "RAND_DILUTE_ZN_SOURCE needs the task MAKE_SOURCE_FERM");
    chroma_read_xml_file(in, task);
    job_add(job, task, &spec);
}

static void read_make_source(struct job *job, struct task *task)
{
    read_source_task(job, task, false);
}

static void read_make_fermion_source(struct job *job, struct task *task)
{
    read_source_task(job, task, true);
}

static void read_solve_task(struct job *job, struct task *task, bool is_for_fermion)
{
    const struct xml_input *in = &job->xml;
    task->object = chroma_object_name(in, task, "prop_id");
    task->operand_name[FIRST] = chroma_object_name(in, task, "source_id");
    struct solve_spec spec = default_solve_spec();
    read_chroma_propagator(in, chroma_parameters(in, task), task, &spec);
    spec.is_for_fermion = is_for_fermion;
    if (is_for_fermion) {
        spec.spins = ALL_SPINS;
        spec.wall_report = ONLY_MIDPOINT;
    }
    chroma_read_xml_file(in, task);
    job_add(job, task, &spec);
}

static void read_propagator(struct job *job, struct task *task)
{
    read_solve_task(job, task, false);
}

static void read_fermion_propagator(struct job *job, struct task *task)
{
    read_solve_task(job, task, true);
}

static void read_sink_smear(struct job *job, struct task *task)
{
    const struct xml_input *in = &job->xml;
    task->object = chroma_object_name(in, task, "smeared_prop_id");
    task->operand_name[FIRST] = chroma_object_name(in, task, "prop_id");
    struct source sink = DEFAULT_PROFILE;
    read_chroma_sink(in, chroma_parameters(in, task), task, &sink);
    job_add(job, task, &sink);
}

static void read_spectrum(struct job *job, struct task *task)
{
    const struct xml_input *in = &job->xml;
    const xmlNode *parameters = chroma_parameters(in, task);
    struct spectrum_plan plan = {0};
    bool baryons = false;
    chroma_version(in, parameters, 1, 1);
    xml_flag(in, xml_required(in, parameters, "MesonP"), &plan.mesons);
    xml_flag(in, xml_required(in, parameters, "CurrentP"), &plan.currents);
    xml_flag(in, xml_required(in, parameters, "BaryonP"), &baryons);
    xml_flag(in, xml_required(in, parameters, "time_rev"), &plan.time_reversal);
    xml_ints(in, xml_required(in, parameters, "mom2_max"), &plan.momenta.max_square, 1, 0, MAX_MOMENTUM2);
    xml_flag(in, xml_required(in, parameters, "avg_equiv_mom"), &plan.average_momenta);
    plan.baryons = baryons ? ALL_BARYONS : 0;
    chroma_read_xml_file(in, task);
    const xmlNode *pairs =
        xml_required(in, xml_required(in, task->chroma_input, "NamedObject"), "sink_pairs");
    for (const xmlNode *pair = chroma_next_elem(in, pairs, NULL); pair;
         pair = chroma_next_elem(in, pairs, pair)) {
        xml_mark_read(pair);
        task->node = pair;
        task->operand_name[FIRST] = xml_text(in, xml_required(in, pair, "first_id"));
        task->operand_name[SECOND] = xml_text(in, xml_required(in, pair, "second_id"));
        job_add(job, task, &plan);
        task->continues = true;
    }
}

static const struct task_reader {
    const char *name;
    void (*read)(struct job *, struct task *); /* NULL: there is nothing to do */
    const struct task_type *type;
    const char *entry_name; /* in the report, where that is not the type's name */
    const char *links_tag;  /* where that is not gauge_id */
    enum file_format format;
    bool finds_links; /* their name is not in <NamedObject> */
} readers[] = {
    {.name = "COULOMB_GAUGEFIX", .read = read_chroma_gauge_fixing, .type = &fix_gauge_type},
    {.name = "WILSON_FLOW", .read = read_chroma_flow, .type = &gradient_flow_type, .links_tag = "gauge_in"},
    {.name = "QTOP_NAIVE", .read = read_chroma_charge, .type = &charge_type},
    {.name = "LINK_SMEAR", .read = read_link_smear, .type = &smear_links_type},
    {.name = "PLAQUETTE", .read = read_plaquette, .type = &plaquette_type},
    {.name = "MAKE_SOURCE", .read = read_make_source, .type = &make_source_type},
    {.name = "PROPAGATOR", .read = read_propagator, .type = &solve_type},
    {.name = "MAKE_SOURCE_FERM", .read = read_make_fermion_source, .type = &make_source_type},
    {.name = "PROPAGATOR_FERM", .read = read_fermion_propagator, .type = &solve_type},
    {.name = "SINK_SMEAR", .read = read_sink_smear, .type = &smear_sink_type},
    {.name = "HADRON_SPECTRUM", .read = read_spectrum, .type = &spectrum_type},
    {.name = "SEQSOURCE", .read = read_chroma_seqsource, .type = &make_sequential_type},
    {.name = "SEQPROP_TEST", .read = read_chroma_seqprop_test, .type = &loop_back_type},
    {.name = "BAR3PTFN", .read = read_chroma_bar3ptfn, .type = &insert_type, .entry_name = "bar3ptfn"},
    {.name = "BUILDING_BLOCKS",
     .read = read_chroma_building_blocks,
     .type = &insert_type,
     .entry_name = "ExampleBuildingBlocks",
     .finds_links = true},
    {.name = "QIO_READ_NAMED_OBJECT",
     .read = read_chroma_read,
     .type = &read_type,
     .format = LIME_FORMAT,
     .entry_name = "qio_read_named_obj"},
    {.name = "HDF5_READ_NAMED_OBJECT",
     .read = read_chroma_read,
     .type = &read_type,
     .format = HDF5_FORMAT,
     .entry_name = "hdf5_read_named_obj"},
    {.name = "NERSC_READ_NAMED_OBJECT",
     .read = read_chroma_read,
     .type = &read_type,
     .format = NERSC_FORMAT,
     .entry_name = "nersc_read_named_obj"},
    {.name = "USQCD_READ_DD_PAIRS_PROP",
     .read = read_chroma_read_pairs,
     .type = &read_type,
     .format = USQCD_FORMAT,
     .entry_name = "USQCDReadDDPairsProp"},
    {.name = "QIO_WRITE_NAMED_OBJECT", .read = read_chroma_write, .type = &write_type, .format = LIME_FORMAT},
    {.name = "HDF5_WRITE_NAMED_OBJECT",
     .read = read_chroma_write,
     .type = &write_type,
     .format = HDF5_FORMAT,
     .entry_name = "hdf5_write_named_obj"},
    {.name = "NERSC_WRITE_NAMED_OBJECT",
     .read = read_chroma_write,
     .type = &write_type,
     .format = NERSC_FORMAT,
     .entry_name = "nersc_write_named_obj"},
    {.name = "QIO_WRITE_ERASE_NAMED_OBJECT",
     .read = read_chroma_write_and_erase,
     .type = &write_type,
     .format = LIME_FORMAT},
    {.name = "HDF5_WRITE_ERASE_NAMED_OBJECT",
     .read = read_chroma_write_and_erase,
     .type = &write_type,
     .format = HDF5_FORMAT,
     .entry_name = "hdf5_write_named_obj"},
    {.name = "USQCD_WRITE_DD_PAIRS_PROP",
     .read = read_chroma_write_pairs,
     .type = &write_type,
     .format = USQCD_FORMAT,
     .entry_name = "USQCDWriteDDPairsProp"},
    {.name = "ERASE_NAMED_OBJECT", .read = read_chroma_erase, .type = &erase_type},
    /* A multigrid set-up goes after its last solve anyway, and each source of noise has its own seed. */
    {.name = "ERASE_QUDA_MULTIGRID_SUBSPACE"},
    {.name = "ERASE_MG_SUBSPACE"},
    {.name = "ERASE_MG_PROTO_SUBSPACE"},
    {.name = "ERASE_MG_PROTO_QPHIX_SUBSPACE"},
    {.name = "ERASE_MG_PROTO_QPHIX_EO_SUBSPACE"},
    {.name = "SET_RNG"},
    {.name = "LIST_NAMED_OBJECT"},
};

static const struct task_reader *choose_reader(const struct xml_input *in, const xmlNode *name)
{
    const char *names[COUNT_OF(readers) + 1] = {NULL};
    for (int n = 0; n < COUNT_OF(readers); n++)
        names[n] = readers[n].name;
    return &readers[chroma_choice(in, name, names)];
}

static void read_task(struct job *job, const xmlNode *elem)
{
    const struct xml_input *in = &job->xml;
    const int earlier_blockers = in->blockers->count;
    const struct task_reader *reader = choose_reader(in, xml_required(in, elem, "Name"));
    int frequency;
    xml_ints(in, xml_optional(in, elem, "Frequency"), &frequency, 1, 1, INT_MAX);
    if (chroma_set_aside(in) || !reader->read) {
        chroma_refuse_strays(in, elem);
        return;
    }
    /* A task that computes names its links, and gets a warning for the tags that nobody reads. */
    const bool computes = reader->type->operands[LINKS] != NO_OBJECT && !reader->type->stores_operand;
    struct task task = task_of(reader->type, elem);
    task.entry_name = reader->entry_name;
    task.chroma_input = elem;
    task.file.format = reader->format;
    const char *links_tag = reader->links_tag ? reader->links_tag : "gauge_id";
    task.operand_name[LINKS] =
        computes && !reader->finds_links ? chroma_object_name(in, &task, links_tag) : NULL;
    chroma_set_aside(in);
    reader->read(job, &task);
    chroma_set_aside(in);
    chroma_refuse_strays(in, elem);
    if (computes && in->blockers->count == earlier_blockers)
        chroma_warn_of_unread(in, elem);
}

int read_chroma_dialect(struct job *job, const xmlNode *root)
{
    const struct xml_input *in = &job->xml;
    struct blockers blockers = {0};
    job->xml.blockers = &blockers;
    const xmlNode *parameters = xml_required(in, root, "Param"),
                  *list = xml_required(in, parameters, "InlineMeasurements");
    chroma_set_aside(in);
    read_gauge(job, root, parameters);
    chroma_set_aside(in);
    for (const xmlNode *elem = chroma_next_elem(in, list, NULL); elem && !in->status->code;
         elem = chroma_next_elem(in, list, elem))
        read_task(job, elem);
    chroma_refuse_strays(in, root);
    chroma_raise_blockers(in, root);
    job->xml.blockers = NULL;
    return in->status->code;
}
