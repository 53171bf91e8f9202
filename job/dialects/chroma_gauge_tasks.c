#include "job/dialects/chroma_gauge_tasks.h"

#include "job/dialects/chroma_tags.h"
#include "job/dialects/chroma_task.h"
#include "job/dialects/new_task.h"
#include "job/tasks/gauge/charge.h"
#include "job/tasks/gauge/fix_gauge.h"
#include "job/tasks/gauge/gradient_flow.h"

#include <limits.h>

static double read_over_relaxation(const struct xml_input *in, const xmlNode *parameters)
{
    const xmlNode *node = xml_required(in, parameters, "OrPara");
    bool is_on = false;
    double factor = 1;
    xml_flag(in, xml_required(in, parameters, "OrDo"), &is_on);
    xml_reals(in, node, &factor, 1);
    if (is_on && !(factor > 0 && factor < 2))
        xml_fail(in, node, "OrPara is %g, but the sweeps converge only between 0 and 2", factor);
    return is_on ? factor : 1;
}

void read_chroma_gauge_fixing(struct job *job, struct task *task)
{
    const struct xml_input *in = &job->xml;
    const xmlNode *parameters = chroma_parameters(in, task);
    struct fixing_spec spec = {.fixing.scheme = CHROMA_SCHEME};
    int direction = 0;
    chroma_version(in, parameters, 1, 1);
    xml_ints(in, xml_required(in, parameters, "j_decay"), &direction, 1, INT_MIN, INT_MAX);
    spec.fixing.free_direction = direction >= 0 && direction < 4 ? direction : LANDAU_GAUGE;
    xml_tolerance(in, xml_required(in, parameters, "GFAccu"), &spec.fixing.tolerance);
    xml_ints(in, xml_required(in, parameters, "GFMax"), &spec.fixing.max_sweeps, 1, 1, INT_MAX);
    spec.fixing.over_relaxation = read_over_relaxation(in, parameters);
    task->object = chroma_object_name(in, task, "gfix_id");
    spec.transformation = chroma_object_name(in, task, "gauge_rot_id");
    job_add(job, task, &spec);
}

static void read_flowing_directions(const struct xml_input *in, const xmlNode *node, struct flow *flow)
{
    int flows[4] = {1, 1, 1, 1};
    xml_ints(in, node, flows, 4, 0, 1);
    for (int mu = 0; mu < 4; mu++)
        flow->directions |= flows[mu] << mu;
    flow->moves_others = flow->directions != ALL_DIRECTIONS;
    if (flow->moves_others)
        xml_log(in, node, LOG_WARNING,
                "as in Chroma, the links that smear_dirs leaves out still move in two stages of each step");
}

void read_chroma_flow(struct job *job, struct task *task)
{
    const struct xml_input *in = &job->xml;
    const xmlNode *parameters = chroma_parameters(in, task);
    const bool lists_directions = chroma_version(in, parameters, 1, 2) == 2;
    const xmlNode *steps = xml_required(in, parameters, "nstep"),
                  *time_direction = xml_required(in, parameters, "t_dir");
    struct flow_spec spec = {.flow.steps = 1, .time_direction = 3};
    double time = 0;
    xml_ints(in, steps, &spec.flow.steps, 1, 1, MAX_FLOW_STEPS);
    xml_positive(in, xml_required(in, parameters, "wtime"), &time);
    if (!in->status->code)
        spec.flow.step = time / spec.flow.steps;
    require_stable_flow(in, steps, spec.flow.step);
    xml_ints(in, time_direction, &spec.time_direction, 1, INT_MIN, INT_MAX);
    if (spec.time_direction != 3)
        xml_log(in, time_direction, LOG_WARNING,
                "as in Chroma, wflow_gact4i has only the planes whose higher direction is t_dir");
    read_flowing_directions(in, lists_directions ? xml_required(in, parameters, "smear_dirs") : NULL,
                            &spec.flow);
    task->object = chroma_object_name(in, task, "gauge_out");
    chroma_read_xml_file(in, task);
    job_add(job, task, &spec);
}

void read_chroma_charge(struct job *job, struct task *task)
{
    const struct xml_input *in = &job->xml;
    const xmlNode *parameters = chroma_parameters(in, task);
    struct charge_spec spec = {0};
    chroma_version(in, parameters, 1, 1);
    xml_reals(in, xml_required(in, parameters, "k5"), &spec.k5, 1);
    job_add(job, task, &spec);
}
