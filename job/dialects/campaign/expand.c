#include "job/dialects/campaign/expand.h"

#include "io/field_inspection.h"
#include "job/dialects/campaign/sinks.h"
#include "job/dialects/campaign/sources.h"
#include "job/dialects/short_eigenspace.h"
#include "job/dialects/short_gauge_tasks.h"
#include "job/dialects/short_staggered.h"
#include "job/tasks/read.h"
#include "job/tasks/smear_links.h"

/* Collective. Without an action, the job's first file tells the kind of its quarks. */
static void look_for_quarks(struct campaign *c)
{
    const xmlNode *element = element_from(c->root->children, "propagator");
    c->label[SOURCE_LABEL] = "1";
    c->label[MASS_LABEL] = c->masses.name[0];
    const struct field_file file = reading_task(c, element, NULL).file;
    if (!comm_agree(c->comm))
        campaign_set_quarks(c, quarks_in_file(&file, c->job->lattice, c->comm));
    c->label[SOURCE_LABEL] = c->label[MASS_LABEL] = NULL;
}

static void add_stored_propagators(struct campaign *c, int first, int end)
{
    int n = 0;
    c->label[SOURCE_LABEL] = "1";
    FOR_EACH(element, c->root, "propagator") {
        if (n >= first && n < end) {
            c->label[MASS_LABEL] = c->masses.name[n];
            struct task task = reading_task(c, element, object_of_mass(c, "propagator", n));
            campaign_add(c, &task, &(struct read_spec){0});
            campaign_add_outputs(c, PROPAGATOR_OUTPUT, task.object);
        }
        n++;
    }
    add_sinks(c, first, end);
}

/* The fixed copy takes the name of the original. */
static void add_gauge_fixing(const struct campaign *c, const xmlNode *element)
{
    const struct fixing_spec spec = read_gauge_fixing(&c->job->xml, element);
    struct task task = task_of(&fix_gauge_type, element);
    task.object = task.operand_name[LINKS] = GAUGE_OBJECT;
    campaign_add(c, &task, &spec);
}

static void add_flow(const struct campaign *c, const xmlNode *element)
{
    const struct flow_spec spec = read_flow(&c->job->xml, element);
    const xmlNode *file = xml_attribute(element, "file");
    struct task task = task_of(&gradient_flow_type, element);
    task.operand_name[LINKS] = GAUGE_OBJECT;
    task.object = "flowed";
    if (file)
        task.file =
            (struct field_file){.path = campaign_file(c, file), .format = HDF5_FORMAT, .dataset = "/flow"};
    campaign_add(c, &task, &spec);
    campaign_add_outputs(c, FLOWED_OUTPUT, task.object);
}

/* Sets the name of the action's links. */
static void add_links(struct campaign *c)
{
    struct link_smearing smearing = NO_LINK_SMEARING;
    read_links(&c->job->xml, c->action, &smearing);
    c->links = GAUGE_OBJECT;
    if (smearing.steps) {
        struct task task = task_of(&smear_links_type, c->action);
        task.operand_name[LINKS] = GAUGE_OBJECT;
        task.object = c->links = "links";
        campaign_add(c, &task, &smearing);
    }
    campaign_add_outputs(c, LINKS_OUTPUT, c->links);
}

static void add_eigenspace(const struct campaign *c, const xmlNode *element)
{
    const struct eigenspace_spec spec = read_eigenspace(&c->job->xml, element, &c->solve, &c->masses);
    const xmlNode *file = xml_attribute(element, "file");
    struct task task = task_of(&find_eigenspace_type, element);
    task.operand_name[LINKS] = c->links;
    if (file)
        task.file = (struct field_file){.path = campaign_file(c, file), .format = HDF5_FORMAT};
    campaign_add(c, &task, &spec);
}

void campaign_expand(struct campaign *c)
{
    const struct xml_input *in = &c->job->xml;
    if (c->masses.count && !c->knows_quarks)
        look_for_quarks(c);
    if (c->gauge_fixing)
        add_gauge_fixing(c, c->gauge_fixing);
    if (c->flow)
        add_flow(c, c->flow);
    add_links(c);
    if (c->eigenspace)
        add_eigenspace(c, c->eigenspace);
    for (int first = 0, group = 0; first < c->masses.count && !in->status->code; first += group) {
        group = c->mixed ? c->masses.count : masses_in_group(&c->masses, first, c->solve.multi_mass);
        int number = 0;
        if (!c->action)
            add_stored_propagators(c, first, first + group);
        FOR_EACH(element, c->root, "source")
            add_source(c, element, ++number, first, first + group);
        add_estimates(c, first, first + group);
    }
    c->label[SOURCE_LABEL] = NULL;
}
