#include "job/tasks/smear_links.h"

#include "job/plan/parameters.h"
#include "job/plan/records.h"
#include "job/workshop/workshop.h"

static const struct parameter parameters[] = {
    {MEMBER(struct link_smearing, kind), .use = IN_DIGEST | IN_SET_UP},
    {MEMBER(struct link_smearing, steps), .use = IN_DIGEST | IN_SET_UP},
    {MEMBER(struct link_smearing, directions), .use = IN_DIGEST | IN_SET_UP},
    {MEMBER(struct link_smearing, max_sweeps), .use = IN_DIGEST | IN_SET_UP},
    {MEMBER(struct link_smearing, accuracy), .use = IN_DIGEST | IN_SET_UP},
    {MEMBER(struct link_smearing, weight), .use = IN_DIGEST | IN_SET_UP},
    {0},
};

/* The first that is not smeared; 4 if all are. */
static int direction_left_out(const struct link_smearing *smearing)
{
    int mu = 0;
    while (smearing->directions >> mu & 1)
        mu++;
    return mu;
}

void add_link_smearing(xmlNode *group, const struct link_smearing *smearing)
{
    static const struct {
        const char *type;
        int version;
    } in_chroma[] = {[STOUT] = {.type = "STOUT_SMEAR", .version = 3},
                     [APE] = {.type = "APE_SMEAR", .version = 2},
                     [HYP] = {.type = "HYP_SMEAR", .version = 5},
                     [FLOW] = {.type = "QUIVER_FLOW_SMEAR", .version = 1}};
    xml_add_text(group, "version", "%d", in_chroma[smearing->kind].version);
    xml_add_text(group, "LinkSmearingType", "%s", in_chroma[smearing->kind].type);
    if (smearing->kind == HYP) {
        xml_add_text(group, "num_smear", "%d", smearing->steps);
        xml_add_reals(group, "alpha1", &smearing->weight[0], 1);
        xml_add_reals(group, "alpha2", &smearing->weight[1], 1);
        xml_add_reals(group, "alpha3", &smearing->weight[2], 1);
    } else {
        xml_add_text(group, "link_smear_num", "%d", smearing->steps);
        xml_add_reals(group, "link_smear_fact", &smearing->weight[0], 1);
    }
    if (smearing->kind == STOUT || smearing->kind == FLOW) {
        const int bits = smearing->directions;
        xml_add_text(group, "smear_dirs", "%d %d %d %d", bits & 1, bits >> 1 & 1, bits >> 2 & 1,
                     bits >> 3 & 1);
    } else {
        xml_add_text(group, "no_smear_dir", "%d", direction_left_out(smearing));
        xml_add_text(group, "BlkMax", "%d", smearing->max_sweeps);
        xml_add_reals(group, "BlkAccu", &smearing->accuracy, 1);
    }
}

void set_record_of_smeared_links(const struct job *job, struct task *task,
                                 const struct link_smearing *smearing)
{
    const struct task *links = task->operand[LINKS];
    xmlNode *root = new_record("LinkSmear");
    add_link_smearing(xml_add(root, "LinkSmearing"), smearing);
    xml_add_document(root, "Config_info", links->record);
    task->record = keep_record(job, record_text(root));
    task->origin = links->origin;
}

static void record_smeared_links(const struct job *job, struct task *task)
{
    set_record_of_smeared_links(job, task, task->parameters);
}

static struct task *find_equal_smearing(struct task *task)
{
    const struct task *links = task->operand[LINKS];
    for (struct task *earlier = task - 1; earlier > links; earlier--)
        if (earlier->type == task->type && earlier->operand[LINKS] == links &&
            have_same_set_up(earlier, task))
            return earlier;
    return NULL;
}

static void smear(struct workshop *w, const struct task *task)
{
    struct loan in = borrow_links_of(w, task, true);
    struct loan out = borrow_links(new_links(w, task));
    if (!context_agree(w->context) &&
        !smear_links(&out.links, &in.links, task->parameters, &w->context->domain))
        observe_links(w, &out, NULL);
    end_loan_with_changes(&out);
    end_loan(&in);
}

static void make_smeared_links(struct workshop *w, const struct task *task, xmlNode *entry)
{
    const struct object *object = object_of(w, task);
    timers_switch(w->timers, SMEARING);
    if (task->holder == task)
        smear(w, task);
    if (has_result(w) && !isfinite(object->facts.averages.plaquette))
        status_fail(&w->context->status, BAD_INPUT, "the smeared links hold NaN or infinity");
    report_gauge(entry, NULL, "Link_observables", &object->facts);
}

const struct task_type smear_links_type = {
    .name = "linksmear",
    .digest_number = SMEAR_LINKS_TASK,
    .result = LINKS_OBJECT,
    .operands = {[LINKS] = LINKS_OBJECT},
    .parameter_bytes = sizeof(struct link_smearing),
    .parameters = parameters,
    .echoes_input = true,
    .may_stop_before = true,
    .record = record_smeared_links,
    .equal_maker = find_equal_smearing,
    .run = make_smeared_links,
};
