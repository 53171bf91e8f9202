#include "job/tasks/three_point/chroma_outputs.h"

#include "io/field_inspection.h"
#include "job/outputs/paths.h"
#include "job/tasks/three_point/insertion_spec.h"
#include "job/tasks/three_point/loop_back.h"
#include "job/xml/xml_output.h"

#include <stdlib.h>
#include <string.h>

/* ---- Names ---- */

enum { CONVERSIONS = 6, MAX_WIDTH = 9 };

/* Chroma gives printf the sign and the size of q_z, q_y and q_x, so a pattern has %c and %d in turn. */
static const char *name_of_blocks(const struct job *job, const struct task *task, const int q[3])
{
    const struct xml_input *in = &job->xml;
    const char *pattern = insertion_spec_of(task)->name, *name = "", *rest = pattern;
    for (int n = 0; strchr(rest, '%') && !in->status->code; n++) {
        const char *mark = strchr(rest, '%'), *letter = mark + 1 + strspn(mark + 1, "0123456789");
        const long width = strtol(mark + 1, NULL, 10);
        const bool is_sign = n % 2 == 0;
        if (n == CONVERSIONS || *letter != (is_sign ? 'c' : 'd') || width > MAX_WIDTH) {
            xml_fail(in, task->node, "the pattern %s needs %%c and %%d in turn, for q_z, q_y and q_x",
                     pattern);
            break;
        }
        const int component = q[2 - n / 2];
        name = xml_string(in, "%s%.*s", name, (int)(mark - rest), rest);
        if (is_sign)
            name = xml_string(in, "%s%*c", name, (int)width, component < 0 ? '-' : '+');
        else
            name = xml_string(in, mark[1] == '0' ? "%s%0*d" : "%s%*d", name, (int)width, abs(component));
        rest = letter + 1;
    }
    return xml_string(in, "%s%s", name, rest);
}

/* Returns whether the visit goes on. */
typedef bool file_visitor(const void *context, const struct task *task, const char *path);

/* Returns whether it has come to the end. BAR3PTFN's file is that of its last task. */
static bool visit_files(const struct job *job, const struct task *task, file_visitor *visit,
                        const void *context)
{
    const struct insertion_spec *spec = insertion_spec_of(task);
    if (spec->output == BAR3PTFN_FILE)
        return !ends_entry(job, task) || visit(context, task, spec->name);
    const struct momentum_set *set = &spec->plan.momenta;
    const int most = (int)sqrt(set->max_square);
    for (int z = -most; z <= most; z++) {
        for (int y = -most; y <= most; y++) {
            for (int x = -most; x <= most; x++) {
                const int q[3] = {set->centre[0] + x, set->centre[1] + y, set->centre[2] + z};
                if (x * x + y * y + z * z <= set->max_square &&
                    !visit(context, task, name_of_blocks(job, task, q)))
                    return false;
            }
        }
    }
    return true;
}

/* Notes that a task uses a file, and returns the one that did so before, or NULL. */
static const struct task *note_file(const struct binding *binding, const struct task *task, const char *path)
{
    const struct file_identity file = file_identity_of(path);
    const struct task *earlier = xmlHashLookup2(binding->makers, BAD_CAST file.text, BAD_CAST "/file");
    if (!earlier && xmlHashAddEntry2(binding->makers, BAD_CAST file.text, BAD_CAST "/file", (void *)task))
        status_fail(binding->comm->status, MACHINE_FAILED, "out of host memory for the job's files");
    return earlier;
}

/* The note of the job's own file tells that this has been done. */
static void note_files_of_tasks(const struct binding *binding)
{
    const struct job *job = binding->job;
    if (note_file(binding, job->tasks, job->xml.path))
        return;
    for (const struct task *task = job->tasks; task < end_of_tasks(job); task++) {
        if (task->file.path)
            note_file(binding, task, task->file.path);
        if (task->xml_file)
            note_file(binding, task, task->xml_file);
    }
}

static bool check_file(const void *context, const struct task *task, const char *path)
{
    const struct binding *binding = context;
    const struct xml_input *in = &binding->job->xml;
    const char *obstacle = obstacle_to_writing(path);
    if (note_file(binding, task, path))
        xml_fail(in, task->node, "the output %s would replace another file of the job", path);
    else if (obstacle)
        xml_fail(in, task->node, "cannot write %s: %s", path, obstacle);
    else if (is_field_file(path))
        xml_fail(in, task->node, "the output %s would replace a gauge field or a propagator", path);
    return !in->status->code;
}

void check_chroma_files(const struct binding *binding, const struct task *task)
{
    if (binding->comm->rank == 0 && !binding->comm->status->code) {
        note_files_of_tasks(binding);
        visit_files(binding->job, task, check_file, binding);
    }
    comm_agree(binding->comm);
}

static bool file_exists(const void *context, const struct task *task, const char *path)
{
    (void)context, (void)task;
    return has_contents(path);
}

bool lacks_chroma_file(const struct job *job, const struct task *task)
{
    return insertion_spec_of(task)->output != OWN_FILE && !visit_files(job, task, file_exists, NULL);
}

/* ---- The report ---- */

static void add_sink(xmlNode *elem, const char *type_tag, const struct task *task)
{
    const struct provenance *p = &task->operand[SECOND]->provenance;
    const int *momentum = p->hadron.momentum;
    xml_add_text(elem, type_tag, "%s", p->hadron.type);
    xml_add_text(elem, "t_source", "%d", p->frame.slice);
    xml_add_text(elem, "t_sink", "%d", p->hadron.slice);
    xml_add_text(elem, "sink_mom", "%d %d %d", momentum[0], momentum[1], momentum[2]);
    xml_add_text(elem, "gamma_insertion", "%d", insertion_spec_of(task)->plan.source_gamma);
}

static void report_bar3ptfn(struct workshop *w, const struct task *task, xmlNode *entry)
{
    const struct insertion_spec *spec = insertion_spec_of(task);
    if (!task->continues) {
        xml_add_text(entry, "file_name", "%s", spec->name);
        measure_norms(w, task->operand[FIRST], entry,
                      (struct norm_tags){.group = "Forward_prop_correlator",
                                         .name = "forward_prop_corr",
                                         .direction = spec->decay});
        xml_add(xml_add(entry, "Wilson_3Pt_fn_measurements"), "Sequential_source");
    }
    xmlNode *elem = xml_add(xmlLastElementChild(xmlLastElementChild(entry)), "elem");
    xml_add_text(elem, "seq_src_ctr", "%d", spec->number);
    measure_norms(w, task->operand[SECOND], elem,
                  (struct norm_tags){
                      .group = "Backward_prop_correlator", .name = "backward_prop_corr", .direction = 3});
    add_sink(elem, "seqsrc_type", task);
}

/* Three local currents at rest, by the lattice's own time. */
static void report_form_factors(struct workshop *w, const struct task *task, xmlNode *group)
{
    static const struct {
        const char *tag;
        int gamma;
    } currents[] = {{.tag = "formFactor_G0", .gamma = UNIT_GAMMA},
                    {.tag = "formFactor_G8", .gamma = TIME_GAMMA},
                    {.tag = "formFactor_G15", .gamma = GAMMA_5}};
    const struct insertion_plan *given = &insertion_spec_of(task)->plan;
    struct insertion_plan plan = {.frame = {.direction = given->frame.direction},
                                  .source_gamma = given->source_gamma};
    for (int n = 0; n < COUNT_OF(currents); n++)
        plan.gammas[NO_LINK] |= 1 << currents[n].gamma;

    struct pool pool = {.device = &w->context->domain.device};
    struct insertions insertions = {0};
    struct loan forward = borrow_quarks(object_of(w, task->operand[FIRST]), ALL_COLUMNS);
    struct loan sequential = borrow_quarks(object_of(w, task->operand[SECOND]), ALL_COLUMNS);
    if (!context_agree(w->context))
        measure_insertions(&insertions, &pool, &plan, &sequential.quarks, &forward.quarks, NULL,
                           &w->context->domain);
    end_loan(&sequential);
    end_loan(&forward);
    if (has_result(w)) {
        xml_add_text(group, "GammaInsertion", "%d", plan.source_gamma);
        for (int n = 0; n < COUNT_OF(currents); n++)
            xml_add_complexes(group, currents[n].tag,
                              &insertion_of(&insertions, NO_LINK, currents[n].gamma, 0)->re,
                              insertions.slices);
    }
    pool_release(&pool);
}

static void report_building_blocks(struct workshop *w, const struct task *task, xmlNode *entry)
{
    const struct insertion_spec *spec = insertion_spec_of(task);
    const struct source point = {.profile = POINT, .at = {XYZT(spec->plan.frame.origin)}};
    if (!task->continues) {
        measure_norms(w, task->operand[FIRST], entry,
                      (struct norm_tags){.group = "ForwardProp", .name = "FrwdPropCheck", .direction = 3});
        xml_add(entry, "SequentialSource");
    }
    xmlNode *elem = xml_add(xmlLastElementChild(entry), "elem");
    xml_add_text(elem, "loop_ctr", "%d", spec->number);
    measure_norms(w, task->operand[SECOND], elem,
                  (struct norm_tags){.group = "BackwardProp", .name = "BkwdPropCheck", .direction = 3});
    add_sink(elem, "seq_src", task);
    report_loop_back(w, task, task->operand[SECOND], &point, spec->plan.source_gamma, elem);
    report_form_factors(w, task, xml_add(elem, "DiagnosticTest"));
}

void report_chroma_insertion(struct workshop *w, const struct task *task, xmlNode *entry)
{
    if (insertion_spec_of(task)->output == BAR3PTFN_FILE)
        report_bar3ptfn(w, task, entry);
    else
        report_building_blocks(w, task, entry);
}

/* ---- Files ---- */

static void write_bar3ptfn(struct workshop *w, const struct task *task, const struct insertions *insertions,
                           const struct sequential_label *label)
{
    const struct insertion_spec *spec = insertion_spec_of(task);
    dcomplex *spare = allocate_handle(&w->context->status, insertions->slices * sizeof *spare);
    if (!spare)
        return;
    if (!task->continues)
        put_bar3ptfn_head(&w->gathered, &spec->plan, w->job->lattice, spec->count);
    put_bar3ptfn_part(&w->gathered, &spec->plan, insertions, label, spare);
    free(spare);
    if (ends_entry(w->job, task) && !byte_list_write(&w->gathered, spec->name, &w->context->status))
        console_print(w->console, "wrote:    %s\n", spec->name);
}

static void write_building_blocks(struct workshop *w, const struct task *task,
                                  const struct insertions *insertions, const struct sequential_label *label)
{
    const struct insertion_spec *spec = insertion_spec_of(task);
    struct status *status = &w->context->status;
    for (int q = 0; q < insertions->momenta.count && !status->code; q++) {
        struct byte_list file = {0};
        put_building_blocks(&file, &spec->plan, insertions, label, &spec->blocks, q);
        byte_list_write(&file, name_of_blocks(w->job, task, insertions->momenta.momentum[q]), status);
    }
    if (!status->code)
        console_print(w->console, "wrote:    %s, for %d momenta\n", spec->name, insertions->momenta.count);
}

void write_chroma_files(struct workshop *w, const struct task *task, const struct insertions *insertions)
{
    const struct provenance *p = &task->operand[SECOND]->provenance;
    struct sequential_label label = {.type = p->hadron.type, .sink_slice = p->hadron.slice};
    memcpy(label.sink_momentum, p->hadron.momentum, sizeof label.sink_momentum);
    const bool writes = w->context->domain.comm.rank == 0;
    if (writes && insertion_spec_of(task)->output == BAR3PTFN_FILE)
        write_bar3ptfn(w, task, insertions, &label);
    else if (writes)
        write_building_blocks(w, task, insertions, &label);
    context_agree(w->context);
}
