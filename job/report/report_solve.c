#include "job/report/report_solve.h"

#include "job/xml/xml_output.h"

#include <inttypes.h>

static void add_history(xmlNode *group, const struct history *history)
{
    xmlNode *iterations = xml_add(group, "iterations"), *residuals = xml_add(group, "residuals");
    for (int n = 0; group && n < history->count; n++) {
        char text[32];
        snprintf(text, sizeof text, "%s%d", n ? " " : "", history->iterations[n]);
        xmlNodeAddContent(iterations, BAD_CAST text);
        snprintf(text, sizeof text, "%s%.2e", n ? " " : "", history->residual[n]);
        xmlNodeAddContent(residuals, BAD_CAST text);
    }
}

/* In Chroma's order. Returns the sum of their iterations. */
static long long add_columns(xmlNode *list, const struct solve_summary *summary)
{
    long long iterations = 0;
    for (int colour = 0; colour < 3; colour++) {
        for (int spin = 0; spin < 4; spin++) {
            const qv_result *result = &summary->result[3 * spin + colour];
            if (result->verdict == QV_UNSOLVED && !result->iterations)
                continue;
            xmlNode *column = xml_add(list, "Qprop");
            xml_add_text(column, "color_source", "%d", colour);
            xml_add_text(column, "spin_source", "%d", spin);
            xml_add_text(column, "n_count", "%d", result->iterations);
            xml_add_reals(column, "resid", &result->residual, 1);
            iterations += result->iterations;
        }
    }
    return iterations;
}

static void add_communication(xmlNode *group, const struct solve_summary *summary)
{
    static const char *const transports[] = {[QV_TRANSPORT_AUTO] = "auto",
                                             [QV_TRANSPORT_STAGED] = "staged",
                                             [QV_TRANSPORT_DIRECT] = "direct",
                                             [QV_TRANSPORT_NCCL] = "nccl"};
    const struct activity *traffic = &summary->traffic;
    xml_add_text(group, "transport", "%s", transports[summary->transport]);
    xml_add_text(group, "exchanges", "%" PRId64, traffic->exchanges);
    xml_add_text(group, "overlapped_exchanges", "%" PRId64, traffic->overlapped_exchanges);
    xml_add_text(group, "messages", "%" PRId64, traffic->messages);
    xml_add_text(group, "halo_bytes", "%" PRId64, traffic->halo_bytes);
    xml_add_text(group, "halo_seconds", "%.6f", traffic->halo_seconds);
    xml_add_text(group, "global_sums", "%" PRId64, traffic->global_sums);
    xml_add_text(group, "sum_seconds", "%.6f", traffic->sum_seconds);
    if (summary->is_on_gpu) {
        xml_add_text(group, "launches", "%" PRId64, traffic->launches);
        xml_add_text(group, "host_waits", "%" PRId64, traffic->host_waits);
    }
}

xmlNode *report_solve(xmlNode *entry, const char *list_name, const struct solve_summary *summary)
{
    xmlNode *list = xml_add(entry, list_name);
    const long long iterations = add_columns(list, summary);
    xml_add_text(xml_add(entry, "Relaxation_Iterations"), "ncg_had", "%lld", iterations);
    xmlNode *solver = xml_add(entry, "Solver");
    xml_add_text(solver, "description", "%s", summary->solver);
    xml_add_text(solver, "seconds", "%.6f", summary->seconds);
    xml_add_text(solver, "gflops", "%.3f", gflops_of(summary));
    add_history(xml_add(solver, "History"), &summary->history);
    add_communication(xml_add(entry, "Communication"), summary);
    return list;
}
