#include "job/averages.h"

/* Directions are alike if their extents, boundaries and phases are. A hadron's momentum is shifted by the sum
 * of its quarks' phases, less those of its antiquarks, and then its sign matters. */
static struct symmetry symmetry_of(const struct job *job, const struct task *task)
{
    const struct provenance *a = &task->operand[FIRST]->provenance, *b = &task->operand[SECOND]->provenance;
    struct symmetry symmetry;
    for (int mu = 0; mu < 4; mu++) {
        int first = 0;
        while (job->lattice[first] != job->lattice[mu] || a->boundary[first] != a->boundary[mu] ||
               b->boundary[first] != b->boundary[mu] || a->phases[first] != a->phases[mu] ||
               b->phases[first] != b->phases[mu])
            first++;
        symmetry.family[mu] = first;
        symmetry.keeps_sign[mu] =
            a->phases[mu] != b->phases[mu] || (task->spectrum.baryons && a->phases[mu] != 0);
    }
    return symmetry;
}

static bool is_cubic(const struct symmetry *symmetry, int time)
{
    const int first = time == 0 ? 1 : 0;
    bool is_alike = true;
    for (int mu = 0; mu < 4; mu++)
        is_alike &=
            mu == time || (symmetry->family[mu] == symmetry->family[first] && !symmetry->keeps_sign[mu]);
    return is_alike;
}

bool has_partial_average(const struct task *task)
{
    return !is_cubic(&task->spectrum.symmetry, task->spectrum.frame.direction);
}

void plan_averages(const struct job *job, struct task *task)
{
    struct spectrum_plan *plan = &task->spectrum;
    const struct symmetry symmetry = symmetry_of(job, task);
    if (!job->is_chroma)
        plan->symmetry = symmetry;
    else if (!is_cubic(&symmetry, plan->frame.direction) && !task->continues)
        xml_log(&job->xml, task->node, LOG_WARNING,
                "as in Chroma, avg_equiv_mom averages unequal momenta here, since the directions of a slice "
                "differ in extent or boundary, or are twisted; set it to false to keep them apart");
}
