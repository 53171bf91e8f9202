/* Jobs under the root <chroma>. As in Chroma, tags that nothing reads are ignored; what Chroma would act on
 * and we cannot is refused. */
#include "job/chroma_propagator.h"

#include <limits.h>
#include <string.h>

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

static void read_gauge(const struct xml_input *in, const xmlNode *root, const xmlNode *parameters,
                       struct gauge_task *gauge)
{
    static const char *const types[] = {"UNIT",   "WEAK_FIELD", "DISORDERED", "SZINQIO",
                                        "SCIDAC", "NERSC",      NULL};
    static const enum gauge_origin starts[] = {GAUGE_UNIT, GAUGE_WEAK_FIELD, GAUGE_DISORDERED};
    const xmlNode *group = gauge->node = xml_required(in, root, "Cfg");
    const int type = chroma_choice(in, xml_required(in, group, "cfg_type"), types);
    gauge->origin = type >= 0 && type < COUNT_OF(starts) ? starts[type] : GAUGE_FILE;
    if (gauge->origin == GAUGE_FILE) {
        gauge->node = xml_required(in, group, "cfg_file");
        gauge->path = xml_text(in, gauge->node);
    }
    if (type >= COUNT_OF(starts) && strcmp(types[type], "NERSC") != 0)
        xml_flag(in, xml_optional(in, group, "reunit"), &gauge->reunitarise);
    gauge->lattice_node = xml_required(in, parameters, "nrow");
    xml_ints(in, gauge->lattice_node, gauge->lattice, 4, 1, MAX_EXTENT);

    const xmlNode *generator = xml_optional(in, root, "RNG");
    read_seed(in, xml_required(in, generator, "Seed"), &gauge->chain.seed);
    if ((gauge->origin == GAUGE_WEAK_FIELD || gauge->origin == GAUGE_DISORDERED) &&
        gauge->chain.seed % (1ULL << 47) == 0)
        xml_fail(in, generator, "a seed of zero makes the generator return nothing but zero");
}

static const xmlNode *versioned(const struct xml_input *in, const xmlNode *group, int oldest, int newest)
{
    int version;
    xml_ints(in, xml_required(in, group, "version"), &version, 1, oldest, newest);
    return group;
}

/* Adds a task whose result has the id `tag`. */
static struct task *add_measurement(struct job *job, enum task_kind kind, const xmlNode *elem,
                                    const char *tag)
{
    const struct xml_input *in = &job->xml;
    const xmlNode *names = xml_required(in, elem, "NamedObject"),
                  *gauge = xml_required(in, names, "gauge_id");
    if (gauge && strcmp(xml_text(in, gauge), GAUGE_OBJECT) != 0)
        xml_fail(in, gauge, "there is no gauge field \"%s\"; the job's is " GAUGE_OBJECT,
                 xml_text(in, gauge));
    chroma_refuse(in, xml_optional(in, elem, "xml_file"));
    return job_add_task(job, kind, elem, xml_text(in, xml_required(in, names, tag)));
}

/* Link smearing acts only through a displacement or a quark smearing, so it changes no plain point source. */
static void read_make_source(struct job *job, const xmlNode *elem)
{
    const struct xml_input *in = &job->xml;
    struct source_spec *source = &add_measurement(job, MAKE_SOURCE, elem, "source_id")->source;
    const xmlNode *group = xml_required(in, versioned(in, xml_required(in, elem, "Param"), 6, 6), "Source");
    chroma_choice(in, xml_required(in, group, "SourceType"), (const char *[]){"POINT_SOURCE", NULL});
    int version = 0, displacement = 0;
    xml_ints(in, xml_required(in, group, "version"), &version, 1, 1, 2);
    xml_ints(in, xml_required(in, group, "j_decay"), &source->decay_direction, 1, 0, 3);
    source->node = xml_required(in, group, "t_srce");
    xml_ints(in, source->node, source->at, 4, INT_MIN, INT_MAX);

    const xmlNode *length = version == 1 ? xml_optional(in, group, "disp_length") : NULL;
    xml_ints(in, length, &displacement, 1, INT_MIN, INT_MAX);
    chroma_refuse(in, displacement ? length : NULL);
    if (version == 2)
        chroma_choice(in, xml_required(in, xml_optional(in, group, "Displacement"), "DisplacementType"),
                      (const char *[]){"NONE", NULL});
}

static void read_propagator(struct job *job, const xmlNode *elem)
{
    const struct xml_input *in = &job->xml;
    struct task *task = add_measurement(job, SOLVE, elem, "prop_id");
    task->input = xml_text(in, xml_required(in, xml_required(in, elem, "NamedObject"), "source_id"));
    const xmlNode *parameters = versioned(in, xml_required(in, elem, "Param"), 9, 10);
    chroma_choice(in, xml_required(in, parameters, "quarkSpinType"), (const char *[]){"FULL", NULL});
    read_chroma_action(in, xml_required(in, parameters, "FermionAction"), &task->action);
    read_chroma_solver(in, xml_required(in, parameters, "InvertParam"), &task->action, &task->solver);
}

static struct task *add_object_task(struct job *job, enum task_kind kind, const xmlNode *elem)
{
    const struct xml_input *in = &job->xml;
    return job_add_task(job, kind, elem,
                        xml_text(in, xml_required(in, xml_required(in, elem, "NamedObject"), "object_id")));
}

static void read_write(struct job *job, const xmlNode *elem)
{
    static const char *const types[] = {"LatticePropagator",
                                        "LatticePropagatorD",
                                        "LatticePropagatorF",
                                        "Multi1dLatticeColorMatrix",
                                        "Multi1dLatticeColorMatrixD",
                                        "Multi1dLatticeColorMatrixF",
                                        NULL};
    const struct xml_input *in = &job->xml;
    struct task *task = add_object_task(job, WRITE, elem);
    const int type =
        chroma_choice(in, xml_required(in, xml_required(in, elem, "NamedObject"), "object_type"), types);
    const xmlNode *file = xml_required(in, elem, "File"), *parts = xml_required(in, file, "file_volfmt");
    task->writes_gauge = type >= 3;
    task->output = (struct output_file){xml_text(in, xml_required(in, file, "file_name")), LIME_FORMAT,
                                        type % 3 == 2 ? SINGLE : DOUBLE};
    if (chroma_choice(in, parts, (const char *[]){"SINGLEFILE", "MULTIFILE", "PARTFILE", NULL}) > 0)
        xml_log(in, parts, LOG_INFO, "%s is written as a single file", task->output.path);
}

static void read_erase(struct job *job, const xmlNode *elem)
{
    add_object_task(job, ERASE, elem);
}

static void read_write_and_erase(struct job *job, const xmlNode *elem)
{
    read_write(job, elem);
    read_erase(job, elem);
}

static void read_task(struct job *job, const xmlNode *elem)
{
    static const struct {
        const char *name;
        void (*read)(struct job *, const xmlNode *);
    } readers[] = {
        {"MAKE_SOURCE", read_make_source},      {"PROPAGATOR", read_propagator},
        {"QIO_WRITE_NAMED_OBJECT", read_write}, {"QIO_WRITE_ERASE_NAMED_OBJECT", read_write_and_erase},
        {"ERASE_NAMED_OBJECT", read_erase},
    };
    const struct xml_input *in = &job->xml;
    const xmlNode *name = xml_required(in, elem, "Name");
    int frequency;
    xml_ints(in, xml_optional(in, elem, "Frequency"), &frequency, 1, 1, INT_MAX);
    for (int i = 0; i < COUNT_OF(readers); i++) {
        if (!strcmp(xml_text(in, name), readers[i].name)) {
            readers[i].read(job, elem);
            return;
        }
    }
    xml_fail(in, name, "the task %s is not supported", xml_text(in, name));
}

int read_chroma_dialect(struct job *job, const xmlNode *root)
{
    const struct xml_input *in = &job->xml;
    const xmlNode *parameters = xml_required(in, root, "Param");
    xmlNode *list = (xmlNode *)xml_required(in, parameters, "InlineMeasurements");
    read_gauge(in, root, parameters, &job->gauge);
    job_reserve_tasks(job, 2 * (int)xmlChildElementCount(list));
    for (xmlNode *elem = xmlFirstElementChild(list); elem && !in->status->code;
         elem = xmlNextElementSibling(elem))
        if (xml_is(elem, "elem"))
            read_task(job, elem);
    return in->status->code;
}
