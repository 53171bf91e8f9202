/* libFuzzer's entry to each of our parsers; QUIVER_FUZZ names one. tests/run-fuzz builds and runs it. */
#include "io/field_inspection.h"
#include "io/gauge_file.h"
#include "io/propagator_file.h"
#include "job/outputs/journal.h"
#include "job/run.h"
#include "job/xml/xml_memory.h"
#include "job/xml/xml_output.h"
#include "lib/base/text.h"

#include <assert.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

static struct status status;
static struct comm comm;
static int input;
static char input_path[32];

static void read_field(const struct field_file *file, const struct field_header *header)
{
    /* A job's extents are even, and only jobs read propagators. */
    const struct domain_options options = {
        .grid = {.lattice = {XYZT(header->lattice)}, .any_extent = !file->is_propagator},
        .backend = "scalar",
        .threads = 1};
    struct domain domain = {0};
    struct pool pool = {.device = &domain.device};
    if (domain_open(&domain, MPI_COMM_WORLD, &options, &status)) {
        domain_close(&domain);
        return;
    }
    if (file->is_propagator) {
        struct layout layout;
        layout_create(&layout, &domain.device, &domain.geometry);
        struct field propagator = propagator_of_kind(&pool, &layout, file->quarks);
        propagator_file_read(&propagator, file, header, &domain);
        layout_destroy(&layout);
    } else {
        struct host_gauge gauge = host_gauge_create(&pool, &domain);
        gauge_file_read(&gauge, &(struct gauge_averages){0}, file, header, &domain);
    }
    pool_release(&pool);
    domain_close(&domain);
}

/* No file may pass for a fault of the machine. */
static void try_field(const char *text, size_t size)
{
    struct field_file file = {input_path, .is_propagator = memmem(text, size, "ropagator", 9) != NULL};
    struct field_header header;
    if (!strncmp(text, "\211HDF", 4))
        return; /* that parser is not ours */
    if (file.is_propagator)
        file.quarks = quarks_in_file(&file, (int[4]){0}, &comm);
    if (!field_file_inspect(&header, &file, (int[4]){0}, &comm))
        read_field(&file, &header);
    field_header_release(&header);
    assert(status.code == SUCCESS || status.code == BAD_INPUT);
}

static void try_job(const char *text, size_t size)
{
    (void)text;
    (void)size;
    struct run_options options = {input_path, .context = QV_CONTEXT_OPTIONS_INIT};
    struct timers timers = timers_start();
    options.context.dry_run = true;
    options.context.threads = 1;
    run_job(&options, &comm, &(struct console){0}, &timers);
    assert(!status.code || *status.message);
}

/* Whatever a record holds, the report that quotes it is XML. */
static void try_record(const char *text, size_t size)
{
    (void)size;
    xmlNode *root = xml_parse("<report/>");
    provenance_of(text, &(struct xml_input){"", root->doc, .status = &status});
    xml_add_document(root, "record", text);
    xml_add_text(root, "name", "%s", text);
    char *written = xml_serialise(root);
    xmlNode *again = xml_parse(written);
    assert(again);
    xml_discard(again);
    xml_discard(root);
    xmlFree(written);
}

static void try_journal(const char *text, size_t size)
{
    struct journal journal = {0};
    journal_scan(&journal, (struct span){text, size});
    const struct span found = journal_find(&journal, 1);
    assert(!found.start || (found.start >= text && found.start + found.size <= text + size));
    journal_release(&journal);
}

static void try_numbers(const char *text, size_t size)
{
    double reals[4];
    const int count = 1 + (int)(size % 4);
    assert(!parse_reals(text, reals, count) || isfinite(reals[count - 1]));
    parse_ints(text, (int[4]){0}, count);
    parse_checksum_word(text, &(uint32_t){0});
    assert(parse_duration(text) >= 0);
}

static const struct parser {
    const char *name;
    void (*try)(const char *text, size_t size);
    const char *signature; /* that inputs must begin with */
} targets[] = {{"lime", try_field, "\x45\x67\x89\xab"},
               {"nersc", try_field, "BEGIN_HEADER"},
               {"milc", try_field, ""},
               {"raw", try_field, ""},
               {"short", try_job, ""},
               {"chroma", try_job, ""},
               {"record", try_record, ""},
               {"journal", try_journal, ""},
               {"numbers", try_numbers, ""}},
  *target = targets;

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
    const char *name = getenv("QUIVER_FUZZ");
    while (!name || strcmp(target->name, name) != 0)
        if (++target == targets + COUNT_OF(targets))
            abort();
    MPI_Init_thread(argc, argv, MPI_THREAD_FUNNELED, &(int){0});
    comm_open(&comm, MPI_COMM_WORLD, &status);
    xml_memory_start();
    input = memfd_create("input", 0);
    snprintf(input_path, sizeof input_path, "/proc/self/fd/%d", input);
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *text = calloc(size + 1, 1);
    if (!text || ftruncate(input, 0) || pwrite(input, data, size, 0) != (ssize_t)size)
        abort();
    memcpy(text, data, size);
    status_clear(&status);
    if (!strncmp(text, target->signature, strlen(target->signature)))
        target->try(text, size);
    free(text);
    return 0;
}
