#include "job/plan/digest.h"

#include "io/field_reader.h"
#include "job/plan/averages.h"
#include "job/plan/doubts.h"

#include <math.h>

enum { SAMPLE_BYTES = 4 << 20 };

/* FNV-1a */
#define EMPTY_DIGEST 0xcbf29ce484222325U

static uint64_t with_byte(uint64_t digest, uint8_t byte)
{
    return (digest ^ byte) * 0x100000001b3U;
}

static uint64_t with_word(uint64_t digest, uint64_t word)
{
    for (int shift = 0; shift < 64; shift += 8)
        digest = with_byte(digest, word >> shift);
    return digest;
}

static uint64_t with_text(uint64_t digest, const char *text)
{
    while (text && *text)
        digest = with_byte(digest, *text++);
    return with_byte(digest, 0);
}

static uint64_t with_reals(uint64_t digest, const double *values, int count)
{
    for (int n = 0; n < count; n++)
        digest = with_word(digest, values[n] == 0 ? 0 : (union bits64){values[n]}.word);
    return digest;
}

#define WITH(digest, ...) \
    with_reals(digest, (const double[]){__VA_ARGS__}, COUNT_OF(((const double[]){__VA_ARGS__})))

/* A file without a checksum is read for one. The former digest had the CRC of its first bytes, which is kept
 * where those are all: an HDF5 file may hold its data elsewhere. */
void digest_input(struct task *task, const struct field_header *header, bool reads_data, struct comm *comm)
{
    const struct field_file *file = &task->file;
    uint64_t digest = WITH(EMPTY_DIGEST, header->format, isnan(header->plaquette) ? 0 : header->plaquette);
    for (int n = 0; n < header->parts; n++)
        digest = WITH(digest, header->part[n].checksum.word[0], header->part[n].checksum.word[1]);
    task->input_digest = task->former_input_digest = digest;
    task->reads_checked_tails = header->has_checked_tails;
    if (header->checksum_kind != NO_CHECKSUM || !reads_data)
        return;
    const int64_t sampled = file->is_propagator && !header->description ? header->bytes : SAMPLE_BYTES;
    digest = with_text(digest, header->description);
    task->input_digest = task->former_input_digest =
        with_word(digest, field_file_crc(file->path, header, sampled, comm));
    const bool is_in_one_piece =
        header->parts == 1 && (header->format != HDF5_FORMAT || header->part->offset);
    if (sampled < header->bytes || !is_in_one_piece)
        task->input_digest = with_word(digest, field_file_sum(file, header, comm));
}

static uint64_t with_parameters(uint64_t digest, const struct task *task)
{
    const struct heatbath *chain = &task->gauge.chain;
    const struct link_smearing *links = &task->link_smearing;
    const struct source *source = &task->source;
    const struct noise_source *noise = &source->noise;
    const qv_action *a = &task->solve.action;
    const struct spectrum_plan *plan = &task->spectrum;
    switch (task->kind) {
    case MAKE_GAUGE:
        return WITH(with_word(digest, task->gauge.origin > GAUGE_UNIT ? chain->seed : 0), task->gauge.origin,
                    task->gauge.reunitarise, chain->beta, chain->sweeps);
    case SMEAR_LINKS:
        return WITH(digest, links->kind, links->steps, links->directions, links->max_sweeps, links->accuracy,
                    links->weight[0], links->weight[1], links->weight[2]);
    case MAKE_SOURCE:
    case SMEAR_SINK:
        if (source->profile == NOISE)
            digest = WITH(with_word(digest, noise->seed), noise->roots, noise->by_spin, noise->by_colour,
                          noise->first_slice, noise->last_slice);
        return WITH(digest, source->profile, XYZT(source->at), source->direction, source->smearing.width,
                    source->smearing.steps, source->smearing.left_out);
    case SOLVE:
        return WITH(digest, a->mass, a->csw, a->twisted_mass, XYZT(a->boundary), XYZT(a->phases),
                    a->time_direction, a->xi0, a->nu, a->csw_time, a->open_time, a->cf,
                    task->solve.solver.tolerance, task->solve.spins,
                    task->solve.solver.stop == QV_STOP_SLICES);
    case SPECTRUM:
        return WITH(digest, plan->mesons, plan->currents, plan->baryons, plan->time_reversal,
                    plan->max_momentum2, plan->average_momenta, XYZT(plan->frame.origin),
                    plan->frame.direction, plan->boundary);
    case READ:
        return task->takes_source ? WITH(digest, task->takes_source) : digest;
    case WRITE:
        return WITH(digest, task->file.format, task->file.precision);
    default:
        return digest;
    }
}

void set_digests(struct task *task, const int lattice[4])
{
    uint64_t digest = WITH(with_word(EMPTY_DIGEST, task->input_digest), task->kind, XYZT(lattice));
    uint64_t former = WITH(with_word(EMPTY_DIGEST, task->former_input_digest), task->kind, XYZT(lattice));
    for (enum operand n = 0; n < OPERANDS; n++) {
        digest = with_word(digest, task->operand[n] ? task->operand[n]->digest : 0);
        former = with_word(former, task->operand[n] ? task->operand[n]->former_digest : 0);
    }
    if (has_partial_average(task))
        digest = WITH(digest, XYZT(task->spectrum.symmetry.family), XYZT(task->spectrum.symmetry.keeps_sign));
    task->digest = task->file.inputs = with_parameters(digest, task);
    task->former_digest = with_parameters(former, task);
}

static uint64_t entry_digest(const struct task *last, bool is_former)
{
    const struct task *task = last + 1;
    uint64_t digest = EMPTY_DIGEST;
    do {
        task--;
        digest = with_word(digest, is_former ? task->former_digest : task->digest);
        digest = with_text(with_text(digest, task->object), task->file.path);
        for (enum label n = 0; n < LABELS; n++)
            digest = with_text(digest, task->label[n]);
        if (!is_former && checks_tails(task))
            digest = with_text(digest, "tails");
    } while (task->continues);
    return with_text(digest, task->xml_file);
}

uint64_t digest_of_entry(const struct task *last)
{
    return entry_digest(last, false);
}

uint64_t former_digest_of_entry(const struct task *last)
{
    return entry_digest(last, true);
}
