#include "job/tasks/averages.h"

static bool leans_alike_along(const struct ending *end, int mu, int nu)
{
    return end->momentum[mu] == end->momentum[nu] && end->shift[mu] == end->shift[nu];
}

/* Whether a boost, a momentum or a displacement sets one way along mu apart from the other. */
static bool leans_along(const struct provenance *quark, int mu)
{
    return quark->source.momentum[mu] != 0 || quark->sink.momentum[mu] != 0 || quark->source.shift[mu] != 0 ||
           quark->sink.shift[mu] != 0;
}

/* Between boundaries that cut the lattice, it matters where the source stands. */
static bool are_alike_for(const struct provenance *quark, int mu, int nu)
{
    return quark->boundary[mu] == quark->boundary[nu] && quark->phases[mu] == quark->phases[nu] &&
           quark->treatment[mu] == quark->treatment[nu] && leans_alike_along(&quark->source, mu, nu) &&
           leans_alike_along(&quark->sink, mu, nu) &&
           (!quark->is_cut[mu] || quark->frame.origin[mu] == quark->frame.origin[nu]);
}

/* A cut lattice is its own mirror image only about (extent - 1) / 2. */
static bool is_off_centre(const struct provenance *quark, int mu, int extent)
{
    return quark->is_cut[mu] && 2 * quark->frame.origin[mu] != extent - 1;
}

/* Two directions may change places if they are alike for both quarks, and in the distance of their sources. A
 * sign matters if there is no mirror through both sources, or if the hadron's momentum is shifted: by the sum
 * of its quarks' phases, less those of its antiquarks. */
static struct symmetry symmetry_of(const struct job *job, const struct task *task,
                                   const struct spectrum_plan *plan)
{
    const struct provenance *a = &task->operand[FIRST]->provenance, *b = &task->operand[SECOND]->provenance;
    struct symmetry symmetry;
    int distance[4];
    for (int mu = 0; mu < 4; mu++)
        distance[mu] = (b->frame.origin[mu] - a->frame.origin[mu] + job->lattice[mu]) % job->lattice[mu];
    for (int mu = 0; mu < 4; mu++) {
        const int extent = job->lattice[mu];
        symmetry.family[mu] = mu;
        for (int nu = mu - 1; nu >= 0; nu--) {
            const bool has_same_lengths = job->lattice[nu] == extent && distance[nu] == distance[mu];
            if (has_same_lengths && are_alike_for(a, nu, mu) && are_alike_for(b, nu, mu))
                symmetry.family[mu] = nu;
        }
        const bool is_shifted = a->phases[mu] != b->phases[mu] || (plan->baryons && a->phases[mu] != 0);
        const bool has_mirror =
            2 * distance[mu] % extent == 0 && !is_off_centre(a, mu, extent) && !is_off_centre(b, mu, extent);
        symmetry.keeps_sign[mu] = is_shifted || !has_mirror || leans_along(a, mu) || leans_along(b, mu);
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

bool has_partial_average(const struct spectrum_plan *plan)
{
    return !is_cubic(&plan->symmetry, plan->frame.direction);
}

void plan_averages(const struct job *job, const struct task *task, struct spectrum_plan *plan)
{
    const struct symmetry symmetry = symmetry_of(job, task, plan);
    if (!job->is_chroma)
        plan->symmetry = symmetry;
    else if (!is_cubic(&symmetry, plan->frame.direction) && !task->continues)
        xml_log(
            &job->xml, task->node, LOG_WARNING,
            "as in Chroma, avg_equiv_mom averages unequal momenta here, since the directions of a slice "
            "differ in extent, boundary, anisotropy or smearing, or have no mirror symmetry; set it to false "
            "to keep them apart");
}
