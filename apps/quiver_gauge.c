#include "apps/program.h"
#include "io/field_inspection.h"
#include "io/gauge_file.h"
#include "io/su3_check.h"
#include "job/outputs/claims.h"
#include "job/outputs/paths.h"
#include "job/tasks/make_gauge.h"
#include "job/xml/xml_memory.h"
#include "lib/base/text.h"
#include "physics/gauge/starts.h"

#include <limits.h>
#include <unistd.h>

static const char usage[] =
    "usage: quiver-gauge info FILE [input options]\n"
    "       quiver-gauge convert IN OUT [input options] [output options]\n"
    "       quiver-gauge generate --lattice X Y Z T --beta B --sweeps N --seed S [output options] OUT\n"
    "info      verifies and describes an ILDG, SciDAC, NERSC, MILC, openQCD, DDalphaAMG or HDF5 file\n"
    "convert   verifies one, and writes its links in another format\n"
    "generate  writes a quenched field for Wilson's action, after N sweeps from unit links, each of one\n"
    "          heatbath and three over-relaxation passes; it prints the second half's mean plaquette\n"
    "Input options:\n"
    "  --lattice X Y Z T  the extents of a bare ILDG file\n"
    "  --format NAME      openqcd or ddalphaamg, if the links do not tell which\n"
    "  --dataset NAME     the links within an HDF5 file that holds several fields\n"
    "  --any-links        admit links that are not in SU(3)\n"
    "Output options:\n"
    "  --to NAME          ildg, nersc or hdf5 (default: by the suffix .nersc, .h5 or .hdf5, else ildg)\n"
    "  --precision P      double (default) or single\n"
    "  --overwrite        replace an existing file\n"
    "All run alone or under mpirun. Exit status: 0 done, 1 the machine failed, 2 bad usage or input.\n";

enum command { INFO, CONVERT, GENERATE };

struct request {
    enum command command;
    struct field_file input, output;
    int lattice[4];
    struct heatbath chain;
    bool has_seed, has_format, overwrite;
};

/* A gauge field on the ranks' CPUs. */
struct field_on_ranks {
    struct domain domain;
    struct pool pool;
    struct host_gauge gauge;
    struct gauge_averages averages;
};

static int open_field(struct field_on_ranks *f, struct program *program, const int lattice[4],
                      bool any_extent)
{
    const struct domain_options options = {.grid = {.lattice = {XYZT(lattice)}, .any_extent = any_extent},
                                           .backend = "scalar"};
    f->pool = (struct pool){.device = &f->domain.device};
    if (!domain_open(&f->domain, program->comm.mpi, &options, &program->status))
        f->gauge = host_gauge_create(&f->pool, &f->domain);
    return comm_agree(&program->comm);
}

static void close_field(struct field_on_ranks *f)
{
    pool_release(&f->pool);
    domain_close(&f->domain);
}

static void describe(struct console *console, const struct field_header *header,
                     const struct gauge_averages *averages)
{
    console_print(console, "format: %s\nlattice: %d %d %d %d\n", header->name, XYZT(header->lattice));
    console_print(console, "storage: %d-bit %s-endian, %d rows\n", 8 * header->encoding.bytes,
                  header->encoding.big_endian ? "big" : "little", header->rows);
    const char *const checksums[] = {[NO_CHECKSUM] = "checksum: none\n",
                                     [SCIDAC_CHECKSUM] = "checksum: %08x %08x, verified\n",
                                     [WORD_SUM] = "checksum: %08x, verified\n",
                                     [ROTATED_WORDS] = "checksum: %08x %08x, verified\n"};
    console_print(console, checksums[header->checksum_kind], header->part->checksum.word[0],
                  header->part->checksum.word[1]);
    console_print(console, "plaquette: %#.12g\nlink trace: %#.12g\n", averages->plaquette, averages->link);
}

/* Collective. */
static int check_output(struct program *program, const struct request *request)
{
    const char *path = request->output.path;
    if (program->comm.rank == 0 && path) {
        const char *obstacle = obstacle_to_writing(path);
        if (obstacle)
            status_fail(&program->status, BAD_INPUT, "cannot write %s: %s", path, obstacle);
        else if (request->input.path && is_same_file(path, request->input.path))
            status_fail(&program->status, BAD_INPUT, "the output %s would replace the input", path);
        else if (!request->overwrite && has_contents(path))
            status_fail(&program->status, BAD_INPUT, "%s exists; --overwrite replaces it", path);
    }
    return comm_agree(&program->comm);
}

/* Links without a `description` get a record of where they are from. */
static void save(struct program *program, const struct request *request, struct field_on_ranks *f,
                 const char *description)
{
    xml_memory_start();
    const struct gauge_spec origin = {.origin = request->input.path ? GAUGE_FILE : GAUGE_HEATBATH,
                                      .chain = request->chain};
    char *record = gauge_record(&origin, request->input.path);
    xml_memory_check(&program->status);
    if (!comm_agree(&program->comm))
        gauge_file_write(&f->gauge, &f->averages, &request->output, description ? description : record,
                         &f->domain);
    xmlFree(record);
}

static void read_and_convert(struct program *program, const struct request *request)
{
    struct field_header header;
    struct field_on_ranks f = {0};
    if (!field_file_inspect(&header, &request->input, request->lattice, &program->comm) &&
        !open_field(&f, program, header.lattice, header.format != OPENQCD_FORMAT) &&
        !gauge_file_read(&f.gauge, &f.averages, &request->input, &header, &f.domain)) {
        describe(&program->console, &header, &f.averages);
        if (request->input.admits_any_links)
            console_print(&program->console, "links outside SU(3): %lld\n",
                          (long long)find_stray_links(&f.gauge, SU3_TOLERANCE, &f.domain).count);
        if (request->command == CONVERT)
            save(program, request, &f, header.description);
    }
    close_field(&f);
    field_header_release(&header);
}

static int thermalise(struct console *console, struct field_on_ranks *f, const struct heatbath *chain)
{
    enum { LINES = 10 };
    const int first_measured = chain->sweeps / 2, sweeps_per_line = (chain->sweeps + LINES - 1) / LINES;
    f->averages = (struct gauge_averages){.plaquette = 1, .link = 1};
    double sum = 0;
    start_unit(&f->gauge, &f->domain);
    for (int sweep = 0; sweep < chain->sweeps; sweep++) {
        heatbath_sweep(&f->gauge, &f->domain, chain, sweep);
        if (measure_host_gauge(&f->averages, &f->gauge, &f->domain))
            return f->domain.status->code;
        if (sweep >= first_measured)
            sum += f->averages.plaquette;
        if ((sweep + 1) % sweeps_per_line == 0)
            console_print(console, "sweep %d: %.6f\n", sweep + 1, f->averages.plaquette);
    }
    if (chain->sweeps)
        console_print(console, "mean of the last %d sweeps: %.6f\n", chain->sweeps - first_measured,
                      sum / (chain->sweeps - first_measured));
    console_print(console, "plaquette: %#.12g\n", f->averages.plaquette);
    return SUCCESS;
}

static void generate(struct program *program, const struct request *request)
{
    struct field_on_ranks f = {0};
    if (!open_field(&f, program, request->lattice, false) &&
        !thermalise(&program->console, &f, &request->chain))
        save(program, request, &f, NULL);
    close_field(&f);
}

static void take_seed(struct program *program, struct request *request)
{
    const char *word = take_word(program);
    long long seed = 0;
    if (!parse_integers(word, &seed, 1) || seed < 0)
        usage_error(program, "--seed needs an integer from 0 to %lld, not \"%s\"", LLONG_MAX, word);
    request->chain.seed = seed;
    request->has_seed = true;
}

static bool take_output_flag(struct program *program, struct request *request)
{
    static const struct flag_choice formats[] = {
        {"ildg", LIME_FORMAT}, {"lime", LIME_FORMAT}, {"hdf5", HDF5_FORMAT}, {"nersc", NERSC_FORMAT}, {0}};
    static const struct flag_choice precisions[] = {{"double", DOUBLE}, {"single", SINGLE}, {0}};
    if (take_flag(program, "--to")) {
        request->output.format = take_choice(program, formats);
        request->has_format = true;
    } else if (take_flag(program, "--precision")) {
        request->output.precision = take_choice(program, precisions);
    } else if (take_flag(program, "--overwrite")) {
        request->overwrite = true;
    } else {
        return false;
    }
    return true;
}

static bool take_input_flag(struct program *program, struct field_file *input)
{
    static const struct flag_choice formats[] = {
        {"openqcd", OPENQCD_FORMAT}, {"ddalphaamg", DDALPHAAMG_FORMAT}, {0}};
    if (take_flag(program, "--format"))
        input->format = take_choice(program, formats);
    else if (take_flag(program, "--dataset"))
        input->dataset = take_word(program);
    else if (take_flag(program, "--any-links"))
        input->admits_any_links = true;
    else
        return false;
    return true;
}

static void take_words(struct program *program, struct request *request)
{
    const bool generating = request->command == GENERATE;
    while (has_words(program)) {
        if ((request->command != INFO && take_output_flag(program, request)) ||
            (!generating && take_input_flag(program, &request->input)))
            continue;
        if (take_flag(program, "--lattice"))
            take_ints(program, request->lattice, 4, 1, MAX_EXTENT);
        else if (generating && take_flag(program, "--beta"))
            take_real(program, &request->chain.beta);
        else if (generating && take_flag(program, "--sweeps"))
            take_ints(program, &request->chain.sweeps, 1, 0, MAX_SWEEPS);
        else if (generating && take_flag(program, "--seed"))
            take_seed(program, request);
        else if (generating || (request->command == CONVERT && request->input.path))
            take_operand(program, &request->output.path);
        else
            take_operand(program, &request->input.path);
    }
}

static enum command take_command(struct program *program)
{
    if (take_flag(program, "generate"))
        return GENERATE;
    if (take_flag(program, "convert"))
        return CONVERT;
    if (!take_flag(program, "info"))
        usage_error(program, "the first word must be info, convert or generate");
    return INFO;
}

static struct request take_request(struct program *program)
{
    struct request request = {.command = take_command(program), .chain = {.beta = NAN, .sweeps = -1}};
    take_words(program, &request);

    const char *path = request.command == INFO ? request.input.path : request.output.path;
    if (!path)
        usage_error(program, "no %sfile was given", request.input.path ? "output " : "");
    else if (!request.has_format && format_by_suffix(path) >= 0)
        request.output.format = format_by_suffix(path);

    const bool has_chain =
        request.lattice[0] && request.chain.beta >= 0 && request.chain.sweeps >= 0 && request.has_seed;
    if (request.command == GENERATE && !has_chain)
        usage_error(program, "generate needs --lattice, --sweeps, --seed, and a --beta that is not negative");
    return request;
}

static void run(struct program *program)
{
    const struct request request = take_request(program);
    struct claims claims = {0};
    program->console.is_dispensable = request.command != INFO;
    if (program->comm.rank == 0 && request.output.path && !program->status.code) {
        claims_add(&claims, request.output.path, &program->status);
        claims_take(&claims, &program->status);
    }
    if (!check_output(program, &request)) {
        if (request.command == GENERATE)
            generate(program, &request);
        else
            read_and_convert(program, &request);
    }
    claims_release(&claims);
}

int main(int argc, char **argv)
{
    return program_main(
        argc, argv,
        &(struct program_kind){.name = "quiver-gauge", .usage = usage, .run = run, .takes_backend = false});
}
