#include "job/plan/digest.h"

#include "io/field_reader.h"
#include "job/plan/parameters.h"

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

static uint64_t with_real(uint64_t digest, double value)
{
    return with_word(digest, bits_of_real(value));
}

static uint64_t header_digest(const struct field_header *header)
{
    uint64_t digest = with_real(EMPTY_DIGEST, header->format);
    digest = with_real(digest, isnan(header->plaquette) ? 0 : header->plaquette);
    for (int n = 0; n < header->parts; n++)
        for (int word = 0; word < 2; word++)
            digest = with_real(digest, header->part[n].checksum.word[word]);
    return digest;
}

/* A file without a checksum is read for one. The former digest had the CRC of its first bytes, which is kept
 * where those are all: an HDF5 file may hold its data elsewhere. */
void digest_input(struct task *task, const struct field_header *header, bool reads_data, struct comm *comm)
{
    const struct field_file *file = &task->file;
    uint64_t digest = header_digest(header);
    task->input_digest = task->former_input_digest = digest;
    if (header->checksum_kind != NO_CHECKSUM || !reads_data)
        return;

    const int64_t sampled = file->is_propagator && !header->description ? header->bytes : SAMPLE_BYTES;
    digest = with_text(digest, header->description);
    task->former_input_digest = with_word(digest, field_file_crc(file->path, header, sampled, comm));

    const bool is_in_one_piece =
        header->parts == 1 && (header->format != HDF5_FORMAT || header->part->offset);
    if (is_in_one_piece && sampled >= header->bytes)
        task->input_digest = task->former_input_digest;
    else
        task->input_digest = with_word(digest, field_file_sum(file, header, comm));
}

enum release { THIS_RELEASE, FORMER_RELEASE };

static uint64_t digest_in(enum release release, const struct task *task)
{
    return release == FORMER_RELEASE ? task->former_digest : task->digest;
}

static uint64_t with_parameters(uint64_t digest, const struct task *task, enum parameter_use use,
                                enum release release)
{
    for (const struct parameter *row = task->type->parameters; row && row->use; row++) {
        const bool was_left_out = release == FORMER_RELEASE && row->former_fault;
        if (!(row->use & use) || was_left_out)
            continue;
        for (int n = 0; n < parameter_count(row, task); n++)
            digest = with_word(digest, parameter_bits(row, task, n));
    }
    return digest;
}

static uint64_t task_digest(const struct task *task, const int lattice[4], enum release release)
{
    const uint64_t input = release == FORMER_RELEASE ? task->former_input_digest : task->input_digest;
    uint64_t digest = with_word(EMPTY_DIGEST, input);
    digest = with_real(digest, task->type->digest_number);
    for (int mu = 0; mu < 4; mu++)
        digest = with_real(digest, lattice[mu]);
    for (enum operand n = 0; n < OPERANDS; n++)
        digest = with_word(digest, task->operand[n] ? digest_in(release, task->operand[n]) : 0);
    return with_parameters(digest, task, IN_DIGEST, release);
}

void set_digests(struct task *task, const int lattice[4])
{
    task->digest = task->file.inputs = task_digest(task, lattice, THIS_RELEASE);
    task->former_digest = task_digest(task, lattice, FORMER_RELEASE);
}

/* From the entry's last task back to its first. */
static uint64_t entry_digest(const struct task *last, enum release release)
{
    uint64_t digest = EMPTY_DIGEST;
    for (const struct task *task = last;; task--) {
        digest = with_word(digest, digest_in(release, task));
        digest = with_text(digest, task->object);
        digest = with_text(digest, task->file.path);
        for (enum label n = 0; n < LABELS; n++)
            digest = with_text(digest, task->label[n]);
        if (release == THIS_RELEASE && task->has_checked_tails)
            digest = with_text(digest, "tails");
        if (task->omits_correlators)
            digest = with_text(digest, "no correlators");
        digest = with_parameters(digest, task, IN_ENTRY, release);
        if (!task->continues)
            return with_text(digest, task->xml_file);
    }
}

uint64_t digest_of_entry(const struct task *last)
{
    return entry_digest(last, THIS_RELEASE);
}

uint64_t former_digest_of_entry(const struct task *last)
{
    return entry_digest(last, FORMER_RELEASE);
}
