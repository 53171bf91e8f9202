#include "job/dialects/short_dialect.h"

#include "io/field_inspection.h"
#include "job/dialects/campaign/expand.h"
#include "job/dialects/noise/short_noise.h"
#include "job/dialects/short_quarks.h"
#include "job/dialects/short_solver.h"
#include "job/dialects/short_staggered.h"
#include "job/dialects/short_walls.h"
#include "job/tasks/solve/actions.h"
#include "lib/base/text.h"

#include <glob.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { MAX_ELEMENTS = 10000 }; /* each task looks through them */

/* The elements that a job without quarks may have. */
#define GAUGE_TAGS "gauge", "gauge-fix", "flow", "output"

static const char *name_of_file(const struct xml_input *in, const char *path)
{
    static const char *const suffixes[] = {".lime", ".ildg", ".scidac", ".nersc",
                                           ".milc", ".cnfg", ".h5",     ".hdf5"};
    const char *name = basename(path), *suffix = strrchr(name, '.');
    for (int n = 0; suffix && n < COUNT_OF(suffixes); n++)
        if (!strcasecmp(suffix, suffixes[n]))
            return xml_string(in, "%.*s", (int)(suffix - name), name);
    return name;
}

/* `path` is NULL if the field is generated. */
static const char *default_name(const struct xml_input *in, const char *path, const struct gauge_spec *spec)
{
    if (path)
        return name_of_file(in, path);
    return spec->origin == GAUGE_UNIT ? "unit" : xml_string(in, "%llu", (unsigned long long)spec->chain.seed);
}

/* What is done with each gauge field, collectively. Its path is NULL if it is generated. */
typedef void gauge_visitor(struct campaign *c, struct task *task, const struct gauge_spec *spec,
                           struct comm *comm);

/* Takes the lattice from the first file that tells it. The first failure is kept, in case none does. */
static void look_for_lattice(struct campaign *c, struct task *task, const struct gauge_spec *spec,
                             struct comm *comm)
{
    struct job *job = c->job;
    struct field_header header;
    (void)spec;
    if (job->lattice[0])
        return;
    if (!field_file_inspect(&header, &task->file, job->lattice, comm))
        memcpy(job->lattice, header.lattice, sizeof job->lattice);
    field_header_release(&header);
    if (xml_blame(&job->xml, task->node) != BAD_INPUT)
        return;
    if (!c->why_no_lattice)
        c->why_no_lattice = xml_string(&job->xml, "%s", comm->status->message);
    status_clear(comm->status);
}

static void add_gauge(struct campaign *c, struct task *task, const struct gauge_spec *spec, struct comm *comm)
{
    (void)comm;
    c->job->field_count++;
    c->label[CFG_LABEL] =
        campaign_name(c, CFG_LABEL, task->node, default_name(&c->job->xml, task->file.path, spec));
    campaign_add(c, task, spec);
    campaign_expand(c);
}

static int in_natural_order(const void *a, const void *b)
{
    return strverscmp(*(char *const *)a, *(char *const *)b);
}

/* The paths that match, each with a NUL after it. */
static void find_matches(const struct xml_input *in, const xmlNode *pattern, char **list, size_t *size)
{
    glob_t found = {0};
    FILE *stream = open_memstream(list, size);
    if (glob(xml_text(in, pattern), GLOB_NOSORT, NULL, &found))
        xml_fail(in, pattern, "no file matches the pattern \"%s\"", xml_text(in, pattern));
    else
        qsort(found.gl_pathv, found.gl_pathc, sizeof *found.gl_pathv, in_natural_order);
    for (size_t n = 0; stream && n < found.gl_pathc; n++)
        fprintf(stream, "%s%c", found.gl_pathv[n], 0);
    if (!stream || !close_stream(stream))
        status_fail(in->status, MACHINE_FAILED, "out of host memory for the list of gauge files");
    globfree(&found);
}

static void read_lattice(struct job *job, const xmlNode *element)
{
    int lattice[4] = {XYZT(job->lattice)};
    xml_ints(&job->xml, xml_attribute(element, "lattice"), lattice, 4, 1, MAX_EXTENT);
    if (job->lattice[0] && memcmp(lattice, job->lattice, sizeof lattice) != 0)
        xml_fail(&job->xml, element,
                 "all gauge fields of a job must have one lattice, and the first has %d %d %d %d",
                 XYZT(job->lattice));
    memcpy(job->lattice, lattice, sizeof lattice);
}

/* It has no path if the element has a pattern, or generates its field. */
static struct field_file read_gauge_file(const struct xml_input *in, const xmlNode *element)
{
    enum { SU3_LINKS, ANY_LINKS };
    const xmlNode *path = xml_attribute(element, "file"), *format = xml_attribute(element, "format"),
                  *dataset = xml_attribute(element, "dataset");
    struct field_file file = {0};
    if (format)
        file.format = raw_format(xml_choice(in, format, NAMES(RAW_FORMAT_NAMES), 0));
    file.dataset = dataset ? xml_text(in, dataset) : NULL;
    file.admits_any_links =
        xml_choice(in, xml_attribute(element, "links"), NAMES("su3", "any"), SU3_LINKS) == ANY_LINKS;
    file.path = path ? xml_text(in, path) : NULL;
    return file;
}

/* Collective. */
static void visit_gauges(struct campaign *c, const xmlNode *element, gauge_visitor *visit, struct comm *comm)
{
    const struct xml_input *in = &c->job->xml;
    const xmlNode *pattern = xml_attribute(element, "pattern");
    struct gauge_spec spec = {0};
    read_gauge(in, element, &spec);
    read_lattice(c->job, element);
    struct task task = task_of(&make_gauge_type, element);
    task.object = GAUGE_OBJECT;
    task.file = read_gauge_file(in, element);

    char *list = NULL;
    size_t size = 0;
    if (pattern && comm->rank == 0)
        find_matches(in, pattern, &list, &size);
    if (comm_share_text(comm, &list, &size))
        size = 0; /* rank 0 alone may have a list */
    else if (!pattern)
        visit(c, &task, &spec, comm);
    for (size_t at = 0; at < size && !comm_agree(comm); at += strlen(list + at) + 1) {
        task.file.path = xml_string(in, "%s", list + at);
        visit(c, &task, &spec, comm);
    }
    free(list);
}

static void check_outputs(const struct campaign *c)
{
    const struct xml_input *in = &c->job->xml;
    FOR_EACH(element, c->root, "output") {
        int count = 0;
        allow_only(in, element, NAMES(OUTPUT_NAMES, "format", "precision"), NO_NAMES);
        for (const char *const *name = NAMES(OUTPUT_NAMES); *name; name++)
            count += xml_attribute(element, *name) != NULL;
        if (count != 1)
            xml_fail(in, element,
                     "<output> needs exactly one of propagator, smeared, source, links and flowed");
        if (!c->action)
            forbid(in, element, NAMES("source"), "<source>");
        if (!c->masses.count)
            forbid(in, element, NAMES("propagator", "smeared"), "<action> and <source>");
        if (!c->flow)
            forbid(in, element, NAMES("flowed"), "<flow>");
    }
}

/* Propagators that are read stand for the masses of one source. */
static void read_stored_propagators(struct campaign *c)
{
    const struct xml_input *in = &c->job->xml;
    struct masses *masses = &c->masses;
    FOR_EACH(element, c->root, "three-point")
        xml_fail(in, element,
                 "<three-point> solves, so it needs <action> and <source> in place of <propagator>");
    allow_only(in, c->root, NAMES("version"), NAMES(GAUGE_TAGS, "propagator", "sink", "spectrum"));
    FOR_EACH(element, c->root, "propagator") {
        allow_only(in, element, NAMES("file", "dataset", "name"), NO_NAMES);
        if (masses->count == MAX_MASSES) {
            xml_fail(in, element, "the job is over the limit of %d <propagator>", MAX_MASSES);
            return;
        }
        masses->name[masses->count] =
            campaign_name(c, MASS_LABEL, element, xml_string(in, "%d", masses->count + 1));
        masses->count++;
    }
}

/* Such a job can only estimate with noise, and find an eigenspace. */
static void check_job_without_source(const struct campaign *c)
{
    const xmlNode *elements = c->root->children;
    bool needs_source =
        !element_from(elements, "loops") && !element_from(elements, "one-end") && !c->eigenspace;
    needs_source |= c->spectrum || element_from(elements, "sink") || element_from(elements, "three-point");
    FOR_EACH(element, c->root, "output")
        needs_source |= !xml_attribute(element, "links") && !xml_attribute(element, "flowed");
    if (needs_source)
        xml_required(&c->job->xml, c->root, "source");
}

static void read_solves(struct campaign *c)
{
    const struct xml_input *in = &c->job->xml;
    allow_only(in, c->root, NAMES("version"),
               NAMES(GAUGE_TAGS, "action", "source", "solver", "sink", "spectrum", "propagator",
                     "three-point", "eigenspace", ESTIMATE_NAMES));
    c->eigenspace = xml_optional(in, c->root, "eigenspace");
    const xmlNode *solver = xml_optional(in, c->root, "solver");
    c->action = xml_required(in, c->root, "action");
    c->solve_node = solver ? solver : c->action;
    c->solve.kind = read_action_kind(in, c->action);
    c->job->has_long_links = action_type_of(&c->solve)->has_long_links;
    campaign_set_quarks(c, action_type_of(&c->solve)->quarks);
    if (!element_from(c->root->children, "source"))
        check_job_without_source(c);
    read_action(in, c->action, &c->solve, &c->masses);
    read_solver(in, solver, &c->solve);
    if (c->job->quarks == OF_COLOUR_VECTORS)
        adapt_solve_to_staggered(in, c->action, solver, &c->masses, &c->solve);
    if (c->solve.kind == MOBIUS_ACTION)
        read_walls(in, c->action, solver, &c->masses, &c->solve);
}

static bool has_no_quarks(const struct campaign *c)
{
    unsigned long count = 0;
    for (const char *const *name = NAMES(GAUGE_TAGS); *name; name++)
        FOR_EACH(element, c->root, *name)
            count++;
    return (c->gauge_fixing || c->flow) && count == xmlChildElementCount((xmlNode *)c->root);
}

/* A job that adds to a file first copies it, and a campaign is resumed many times. */
static void check_shared_file(const struct campaign *c, const xmlNode *element)
{
    const struct job *job = c->job;
    const xmlNode *file = xml_attribute(element, "file");
    const bool has_several_fields = job->task_count && c->label[CFG_LABEL] != job->tasks->label[CFG_LABEL];
    if (file && has_several_fields && !strcasestr(xml_text(&job->xml, file), "{cfg}"))
        xml_fail(&job->xml, file, "with several gauge fields, the %s's file needs {cfg} in its name",
                 (const char *)element->name);
}

int read_short_dialect(struct job *job, const xmlNode *root, struct comm *comm)
{
    const struct xml_input *in = &job->xml;
    if (xmlChildElementCount((xmlNode *)root) > MAX_ELEMENTS)
        return xml_fail(in, root,
                        "<invert> is over the limit of %d elements; a pattern can stand for many gauge files",
                        MAX_ELEMENTS);
    struct campaign c = {.job = job,
                         .comm = comm,
                         .root = root,
                         .spectrum = xml_optional(in, root, "spectrum"),
                         .gauge_fixing = xml_optional(in, root, "gauge-fix"),
                         .flow = xml_optional(in, root, "flow"),
                         .solve = default_solve_spec(),
                         .names = xmlHashCreate(0)};
    xml_choice(in, xml_attribute(root, "version"), NAMES("1"), 0);
    if (element_from(root->children, "propagator"))
        read_stored_propagators(&c);
    else if (has_no_quarks(&c))
        allow_only(in, root, NAMES("version"), NAMES(GAUGE_TAGS));
    else
        read_solves(&c);
    check_outputs(&c);
    read_spectrum(in, c.spectrum, job->quarks, &(struct spectrum_plan){0});
    xml_flag(in, xml_attribute(c.spectrum, "mixed"), &c.mixed);
    job->lattice_node = element_from(root->children, "gauge");
    if (!job->lattice_node)
        xml_required(in, root, "gauge");
    FOR_EACH(element, root, "gauge")
        visit_gauges(&c, element, look_for_lattice, comm);
    if (!job->lattice[0] && c.why_no_lattice)
        status_fail(in->status, BAD_INPUT, "%s", c.why_no_lattice);
    FOR_EACH(element, root, "gauge")
        visit_gauges(&c, element, add_gauge, comm);
    xmlHashFree(c.names, NULL);

    check_shared_file(&c, c.spectrum);
    FOR_EACH(element, root, "three-point")
        check_shared_file(&c, element);
    for (const char *const *name = NAMES(ESTIMATE_NAMES); *name; name++)
        FOR_EACH(element, root, *name)
            check_shared_file(&c, element);
    return in->status->code;
}
