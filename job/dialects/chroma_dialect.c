#include "job/dialects/chroma_dialect.h"

#include "job/dialects/chroma_blockers.h"
#include "job/dialects/chroma_propagator.h"
#include "job/dialects/chroma_smearing.h"
#include "job/dialects/chroma_tags.h"
#include "job/dialects/new_task.h"
#include "job/tasks/erase.h"
#include "job/tasks/make_gauge.h"
#include "job/tasks/make_source.h"
#include "job/tasks/plaquette.h"
#include "job/tasks/read.h"
#include "job/tasks/smear_links.h"
#include "job/tasks/smear_sink.h"
#include "job/tasks/solve/solve.h"
#include "job/tasks/spectrum.h"
#include "job/tasks/write.h"
#include "job/xml/xml_output.h"

#include <limits.h>
#include <string.h>

#define GAUGE_OBJECT "default_gauge_field"

enum { DEFAULT_SEED = 11, SEED_DIGIT_BITS = 12 };

static void read_seed(const struct xml_input *in, const xmlNode *seed, uint64_t *state)
{
    int count = 0;
    *state = seed ? 0 : DEFAULT_SEED;
    for (xmlNode *elem = xmlFirstElementChild((xmlNode *)seed); elem; elem = xmlNextElementSibling(elem)) {
        int digit = 0;
        xml_ints(in, elem, &digit, 1, 0, INT_MAX);
        *state += count < 4 ? (uint64_t)digit << (SEED_DIGIT_BITS * count) : 0;
        count++;
    }
    if (seed && count != 4)
        xml_fail(in, seed, "<Seed> needs four <elem>");
}

static void read_gauge(struct job *job, const xmlNode *root, const xmlNode *parameters)
{
    static const char *const types[] = {"UNIT", "WEAK_FIELD", "DISORDERED", "CERN", "NERSC",
                                        "MILC", "SZINQIO",    "SCIDAC",     NULL};
    static const enum gauge_origin starts[] = {GAUGE_UNIT, GAUGE_WEAK_FIELD, GAUGE_DISORDERED};
    enum { CERN = 3, FIRST_WITH_REUNIT = 6 };
    const struct xml_input *in = &job->xml;
    const xmlNode *group = xml_required(in, root, "Cfg");
    struct task task = task_of(&make_gauge_type, group);
    struct gauge_spec gauge = {0};
    task.object = GAUGE_OBJECT;
    const int type = chroma_choice(in, xml_required(in, group, "cfg_type"), types);
    gauge.origin = type < COUNT_OF(starts) ? starts[type] : GAUGE_FILE;
    if (gauge.origin == GAUGE_FILE) {
        task.node = xml_required(in, group, "cfg_file");
        task.file.path = xml_text(in, task.node);
        task.file.format = type == CERN ? OPENQCD_FORMAT : LIME_FORMAT;
        xml_flag(in, chroma_optional(in, group, "any_links"), &task.file.admits_any_links);
    }
    if (type >= FIRST_WITH_REUNIT)
        xml_flag(in, chroma_optional(in, group, "reunit"), &gauge.reunitarise);
    chroma_set_aside(in);
    job->lattice_node = xml_required(in, parameters, "nrow");
    xml_ints(in, job->lattice_node, job->lattice, 4, 1, MAX_EXTENT);

    const bool is_random = gauge.origin == GAUGE_WEAK_FIELD || gauge.origin == GAUGE_DISORDERED;
    const xmlNode *generator = is_random ? chroma_optional(in, root, "RNG") : xml_optional(in, root, "RNG");
    read_seed(in, xml_required(in, generator, "Seed"), &job->chroma_seed);
    gauge.chain.seed = is_random ? job->chroma_seed : 0;
    if (is_random && gauge.chain.seed % (1ULL << 47) == 0)
        xml_fail(in, generator, "a seed of zero makes the generator return nothing but zero");
    job_add(job, &task, &gauge);
}

static const char *name_in(const struct xml_input *in, const struct task *task, const char *tag)
{
    return xml_text(in, xml_required(in, xml_required(in, task->chroma_input, "NamedObject"), tag));
}

static const xmlNode *parameters_of(const struct xml_input *in, const struct task *task)
{
    return xml_required(in, task->chroma_input, "Param");
}

/* Only tasks that Chroma lets have a report of their own call this. */
static void read_xml_file(const struct xml_input *in, struct task *task)
{
    const xmlNode *file = xml_optional(in, task->chroma_input, "xml_file");
    task->xml_file = file && file->children ? xml_text(in, file) : NULL;
}

static void read_link_smear(struct job *job, struct task *task)
{
    task->object = name_in(&job->xml, task, "linksmear_id");
    struct link_smearing smearing = NO_LINK_SMEARING;
    read_chroma_link_smearing(&job->xml, parameters_of(&job->xml, task), &smearing);
    job_add(job, task, &smearing);
}

static void read_plaquette(struct job *job, struct task *task)
{
    enum { PERIODIC, SIMPLE, SMEARED };
    const struct xml_input *in = &job->xml;
    chroma_version(in, parameters_of(in, task), 2, 2);
    const xmlNode *state = chroma_optional(in, parameters_of(in, task), "GaugeState");
    const int links =
        state ? chroma_choice(in, xml_required(in, state, "Name"),
                              NAMES("PERIODIC_GAUGE_STATE", "SIMPLE_GAUGE_STATE", "STOUT_GAUGE_STATE"))
              : PERIODIC;
    if (links != PERIODIC)
        chroma_choice(in, xml_required(in, chroma_optional(in, state, "GaugeBC"), "Name"),
                      NAMES("PERIODIC_GAUGEBC"));
    if (links == SMEARED)
        read_chroma_stout_state(in, state, &task->link_smearing);
    read_xml_file(in, task);
    job_add(job, task, NULL);
}

static void read_make_source(struct job *job, struct task *task)
{
    const struct xml_input *in = &job->xml;
    task->object = name_in(in, task, "source_id");
    struct source_spec spec = {.source = DEFAULT_PROFILE};
    read_chroma_source(in, parameters_of(in, task), task, &spec.source);
    read_xml_file(in, task);
    job_add(job, task, &spec);
}

static void read_propagator(struct job *job, struct task *task)
{
    const struct xml_input *in = &job->xml;
    task->object = name_in(in, task, "prop_id");
    task->operand_name[FIRST] = name_in(in, task, "source_id");
    struct solve_spec spec = default_solve_spec();
    read_chroma_propagator(in, parameters_of(in, task), task, &spec);
    read_xml_file(in, task);
    job_add(job, task, &spec);
}

static void read_sink_smear(struct job *job, struct task *task)
{
    const struct xml_input *in = &job->xml;
    task->object = name_in(in, task, "smeared_prop_id");
    task->operand_name[FIRST] = name_in(in, task, "prop_id");
    struct source sink = DEFAULT_PROFILE;
    read_chroma_sink(in, parameters_of(in, task), task, &sink);
    job_add(job, task, &sink);
}

static void read_spectrum(struct job *job, struct task *task)
{
    const struct xml_input *in = &job->xml;
    const xmlNode *parameters = parameters_of(in, task);
    struct spectrum_plan plan = {0};
    bool baryons = false;
    chroma_version(in, parameters, 1, 1);
    xml_flag(in, xml_required(in, parameters, "MesonP"), &plan.mesons);
    xml_flag(in, xml_required(in, parameters, "CurrentP"), &plan.currents);
    xml_flag(in, xml_required(in, parameters, "BaryonP"), &baryons);
    xml_flag(in, xml_required(in, parameters, "time_rev"), &plan.time_reversal);
    xml_ints(in, xml_required(in, parameters, "mom2_max"), &plan.max_momentum2, 1, 0, MAX_MOMENTUM2);
    xml_flag(in, xml_required(in, parameters, "avg_equiv_mom"), &plan.average_momenta);
    plan.baryons = baryons ? ALL_BARYONS : 0;
    read_xml_file(in, task);
    const xmlNode *pairs =
        xml_required(in, xml_required(in, task->chroma_input, "NamedObject"), "sink_pairs");
    for (const xmlNode *pair = NULL; (pair = chroma_next_elem(in, pairs, pair));) {
        xml_mark_read(pair);
        task->node = pair;
        task->operand_name[FIRST] = xml_text(in, xml_required(in, pair, "first_id"));
        task->operand_name[SECOND] = xml_text(in, xml_required(in, pair, "second_id"));
        job_add(job, task, &plan);
        task->continues = true;
    }
}

/* One spelling for each object, as "/a/b/name". HDF5 passes over empty steps, and over ".". */
static const char *hdf5_name(const struct xml_input *in, const char *group, const char *object)
{
    const char *name = "";
    for (const char *rest = xml_string(in, "%s/%s", group, object); *rest; rest += strspn(rest, "/")) {
        const int length = (int)strcspn(rest, "/");
        if (length > (*rest == '.'))
            name = xml_string(in, "%s/%.*s", name, length, rest);
        rest += length;
    }
    return *name ? name : "/";
}

/* A NERSC file holds links, so its tasks name no type. */
static const xmlNode *read_file(const struct xml_input *in, struct task *task)
{
    static const char *const types[] = {"Multi1dLatticeColorMatrix",
                                        "Multi1dLatticeColorMatrixD",
                                        "Multi1dLatticeColorMatrixF",
                                        "LatticePropagator",
                                        "LatticePropagatorD",
                                        "LatticePropagatorF",
                                        NULL};
    const xmlNode *file = xml_required(in, task->chroma_input, "File");
    const xmlNode *names =
        task->file.format == NERSC_FORMAT ? NULL : xml_required(in, task->chroma_input, "NamedObject");
    const int type = chroma_choice(in, xml_required(in, names, "object_type"), types);
    task->file.path = xml_text(in, xml_required(in, file, "file_name"));
    task->file.is_propagator = type >= 3;
    task->file.precision = type % 3 == 2 ? SINGLE : DOUBLE;
    task->shares_file = task->file.format == HDF5_FORMAT;
    if (task->shares_file) {
        const xmlNode *group = chroma_optional(in, file, "path");
        task->file.dataset = hdf5_name(in, xml_text(in, group && group->children ? group : NULL),
                                       xml_text(in, xml_required(in, file, "obj_name")));
    }
    return file;
}

static void read_read(struct job *job, struct task *task)
{
    const struct xml_input *in = &job->xml;
    const xmlNode *file = read_file(in, task);
    task->object = name_in(in, task, "object_id");
    if (task->file.is_propagator) {
        job_add(job, task, &(struct read_spec){0});
        return;
    }
    task->type = &make_gauge_type;
    xml_flag(in, chroma_optional(in, task->chroma_input, "any_links"), &task->file.admits_any_links);
    xml_flag(in, chroma_optional(in, file, "any_links"), &task->file.admits_any_links);
    job_add(job, task, &(struct gauge_spec){.origin = GAUGE_FILE});
}

/* <PropXML> may hold the record that a file lacks. */
static void read_read_pairs(struct job *job, struct task *task)
{
    const struct xml_input *in = &job->xml;
    const xmlNode *parameters = parameters_of(in, task);
    const xmlNode *record = xml_optional(in, xml_optional(in, parameters, "PropXML"), "Propagator");
    if (record) {
        xmlNode *copy = xml_new_root("Propagator");
        xml_add_children(copy, record);
        char *text = xml_serialise(copy);
        task->record = text ? xml_string(in, "%s", text) : NULL;
        xmlFree(text);
        xml_discard(copy);
    }
    task->file.path = xml_text(in, xml_required(in, parameters, "InputFile"));
    task->file.is_propagator = true;
    read_xml_file(in, task);
    struct task source = *task;
    source.object = name_in(in, task, "source_id");
    job_add(job, &source, &(struct read_spec){.takes_source = true});
    task->continues = true;
    task->object = name_in(in, task, "prop_id");
    job_add(job, task, &(struct read_spec){0});
}

static void read_volume_format(const struct xml_input *in, const xmlNode *format, const struct task *task)
{
    if (xml_choice(in, format, NAMES("SINGLEFILE", "MULTIFILE", "PARTFILE"), 0))
        xml_log(in, format, LOG_INFO, "%s is written as a single file", task->file.path);
}

static void read_write(struct job *job, struct task *task)
{
    const struct xml_input *in = &job->xml;
    const xmlNode *file = read_file(in, task);
    read_volume_format(in, task->file.format == LIME_FORMAT ? xml_required(in, file, "file_volfmt") : NULL,
                       task);
    task->operand_name[stored_operand(task)] = name_in(in, task, "object_id");
    job_add(job, task, NULL);
}

static void read_write_pairs(struct job *job, struct task *task)
{
    const struct xml_input *in = &job->xml;
    const xmlNode *parameters = parameters_of(in, task);
    task->file.path = xml_text(in, xml_required(in, parameters, "OutputFile"));
    task->file.is_propagator = true;
    task->file.precision =
        xml_choice(in, xml_required(in, parameters, "Precision"), NAMES("double", "single"), DOUBLE);
    read_volume_format(in, xml_required(in, parameters, "OutputVolfmt"), task);
    task->operand_name[FIRST] = name_in(in, task, "prop_id");
    read_xml_file(in, task);
    job_add(job, task, NULL);
}

static void read_erase(struct job *job, struct task *task)
{
    task->object = name_in(&job->xml, task, "object_id");
    job_add(job, task, NULL);
}

static void read_write_and_erase(struct job *job, struct task *task)
{
    struct task erase = task_of(&erase_type, task->node);
    erase.chroma_input = task->chroma_input;
    read_write(job, task);
    read_erase(job, &erase);
}

static const struct task_reader {
    const char *name;
    void (*read)(struct job *, struct task *); /* NULL: there is nothing to do */
    const struct task_type *type;
    enum file_format format;
    const char *entry_name; /* in the report, where that is not the type's name */
} readers[] = {
    {.name = "LINK_SMEAR", .read = read_link_smear, .type = &smear_links_type},
    {.name = "PLAQUETTE", .read = read_plaquette, .type = &plaquette_type},
    {.name = "MAKE_SOURCE", .read = read_make_source, .type = &make_source_type},
    {.name = "PROPAGATOR", .read = read_propagator, .type = &solve_type},
    {.name = "SINK_SMEAR", .read = read_sink_smear, .type = &smear_sink_type},
    {.name = "HADRON_SPECTRUM", .read = read_spectrum, .type = &spectrum_type},
    {.name = "QIO_READ_NAMED_OBJECT",
     .read = read_read,
     .type = &read_type,
     .format = LIME_FORMAT,
     .entry_name = "qio_read_named_obj"},
    {.name = "HDF5_READ_NAMED_OBJECT",
     .read = read_read,
     .type = &read_type,
     .format = HDF5_FORMAT,
     .entry_name = "hdf5_read_named_obj"},
    {.name = "NERSC_READ_NAMED_OBJECT",
     .read = read_read,
     .type = &read_type,
     .format = NERSC_FORMAT,
     .entry_name = "nersc_read_named_obj"},
    {.name = "USQCD_READ_DD_PAIRS_PROP",
     .read = read_read_pairs,
     .type = &read_type,
     .format = USQCD_FORMAT,
     .entry_name = "USQCDReadDDPairsProp"},
    {.name = "QIO_WRITE_NAMED_OBJECT", .read = read_write, .type = &write_type, .format = LIME_FORMAT},
    {.name = "HDF5_WRITE_NAMED_OBJECT",
     .read = read_write,
     .type = &write_type,
     .format = HDF5_FORMAT,
     .entry_name = "hdf5_write_named_obj"},
    {.name = "NERSC_WRITE_NAMED_OBJECT",
     .read = read_write,
     .type = &write_type,
     .format = NERSC_FORMAT,
     .entry_name = "nersc_write_named_obj"},
    {.name = "QIO_WRITE_ERASE_NAMED_OBJECT",
     .read = read_write_and_erase,
     .type = &write_type,
     .format = LIME_FORMAT},
    {.name = "HDF5_WRITE_ERASE_NAMED_OBJECT",
     .read = read_write_and_erase,
     .type = &write_type,
     .format = HDF5_FORMAT,
     .entry_name = "hdf5_write_named_obj"},
    {.name = "USQCD_WRITE_DD_PAIRS_PROP",
     .read = read_write_pairs,
     .type = &write_type,
     .format = USQCD_FORMAT,
     .entry_name = "USQCDWriteDDPairsProp"},
    {.name = "ERASE_NAMED_OBJECT", .read = read_erase, .type = &erase_type},
    /* A multigrid set-up goes after its last solve anyway, and no task here draws random numbers. */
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
    /* The tasks that compute name their links, and Chroma knows no more of their tags than we do. */
    const bool computes = reader->type->operands[LINKS] != NO_OBJECT && !reader->type->stores_operand;
    struct task task = task_of(reader->type, elem);
    task.entry_name = reader->entry_name;
    task.chroma_input = elem;
    task.file.format = reader->format;
    task.operand_name[LINKS] = computes ? name_in(in, &task, "gauge_id") : NULL;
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
    for (const xmlNode *elem = NULL; !in->status->code && (elem = chroma_next_elem(in, list, elem));)
        read_task(job, elem);
    chroma_refuse_strays(in, root);
    chroma_raise_blockers(in, root);
    job->xml.blockers = NULL;
    return in->status->code;
}
