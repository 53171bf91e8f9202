#include "apps/bench/dslash.h"

#include "apps/bench/plain_hop.h"
#include "apps/bench/random_fields.h"
#include "dslash/schur.h"
#include "dslash/wilson/stored.h"
#include "lib/fields/transfer.h"

/* Column c holds 1 + c times one random field, so that one plain product verifies them all. */
struct fields {
    qv_context *context;
    struct pool pool;
    struct columns columns;
    double factor[MAX_COLUMNS];
    struct schur *schur;
    struct field v, out, wide;
};

/* wide = the random field or, with a gauge field, its hop. */
static void fill_wide(struct fields *f, const struct host_gauge *gauge, const struct action *action)
{
    const struct domain *domain = &f->context->core.domain;
    struct pool scratch = {.device = f->pool.device};
    const size_t record = site_numbers(&f->wide.space);
    dcomplex *plain = pool_take(&scratch, HOST_MEMORY, domain->geometry.volume * record * sizeof *plain);
    const void *arrays[MAX_COLUMNS];
#pragma omp parallel for num_threads(domain->device.threads)
    for (int site = 0; site < (plain ? domain->geometry.volume : 0); site++) {
        if (gauge)
            plain_hop(plain + site * record, gauge, action, site);
        else
            random_quark(plain + site * record, (int)record, global_site(&domain->geometry, site), 0);
    }
    FOR_EACH_COLUMN(c, &f->columns)
        arrays[c] = plain;
    field_import(&f->wide, arrays, f->columns.count, NULL);
    pool_release(&scratch);
}

/* The largest |found - wanted| / |wanted| of any column on the sites of `found`, with `wanted` in double and
 * without the factors. */
static double error_of(struct fields *f, const struct field *found, const struct field *wanted)
{
    struct pool scratch = {.device = f->pool.device};
    struct field rounded = field_like(&scratch, found, f->columns.count);
    struct domain *domain = &f->context->core.domain;
    struct sums difference, size;
    field_narrow(&rounded, f->factor, wanted, &f->columns);
    field_subtract(NULL, found, &rounded, domain_begin_sum(domain), &f->columns);
    domain_sum(domain, &difference);
    field_combine(&(struct combination){.x = &rounded, .sums = domain_begin_sum(domain)}, &f->columns);
    domain_sum(domain, &size);
    pool_release(&scratch);
    double worst = 0;
    FOR_EACH_COLUMN(c, &f->columns) {
        const double error = sqrt(difference.of[c][SUM_NORM2] / size.of[c][SUM_NORM2]);
        if (error > worst || isnan(error)) /* so that a NaN stays */
            worst = error;
    }
    return worst;
}

/* The inputs stay as they are, so that the numbers neither grow nor vanish. */
static void hop_both_ways(void *fields)
{
    struct fields *f = fields;
    for (int parity = 0; parity < 2; parity++)
        hop_apply(f->schur->hopper,
                  &(struct hop){
                      .parity = parity, .out = &f->out, .in = &f->v, .is_folded = f->schur->form == FOLDED},
                  &f->columns);
}

static void apply_even_odd(void *fields)
{
    struct fields *f = fields;
    linear_apply(&f->schur->linear, &(struct product){.out = &f->out, .in = &f->v}, &f->columns);
}

/* Against the same product in double precision with whole links. */
static double even_odd_error(struct fields *f, const qv_operator *op)
{
    struct pool scratch = {.device = f->pool.device};
    struct schur *exact = schur_of(&scratch, op->fermion, f->schur->form, ODD, f->columns.count);
    struct field wanted = fermion_field(&scratch, op->fermion, ODD_SITES, f->columns.count);
    const struct field found = field_on(&f->out, ODD_SITES);
    if (!agreed(f->context))
        linear_apply(&exact->linear, &(struct product){.out = &wanted, .in = &f->wide}, &f->columns);
    const double error = error_of(f, &found, &wanted);
    pool_release(&scratch);
    return error;
}

/* Against a plain hop. */
static double wilson_hop_error(struct fields *f, const qv_operator *op, const qv_gauge *gauge)
{
    struct pool scratch = {.device = f->pool.device};
    struct host_gauge links = host_gauge_create(&scratch, &f->context->core.domain);
    if (!gauge_download(&links, &gauge->links, &f->context->core.domain))
        fill_wide(f, &links, &wilson_of(op->fermion)->action);
    pool_release(&scratch);
    return error_of(f, &f->out, &f->wide);
}

/* Against the hop in double precision, which must itself give |K v|^2 = v^+ K^+ K v. */
static double other_hop_error(struct fields *f, const qv_operator *op)
{
    struct pool scratch = {.device = f->pool.device};
    struct domain *domain = &f->context->core.domain;
    const bool is_folded = f->schur->form == FOLDED;
    struct hopper *exact = hopper_of(&scratch, op->fermion, f->columns.count);
    struct field once = field_like(&scratch, &f->wide, f->columns.count),
                 twice = field_like(&scratch, &f->wide, f->columns.count);
    for (int parity = 0; parity < 2 && !agreed(f->context); parity++)
        hop_apply(exact,
                  &(struct hop){.parity = parity, .out = &once, .in = &f->wide, .is_folded = is_folded},
                  &f->columns);
    for (int parity = 0; parity < 2 && !agreed(f->context); parity++)
        hop_apply(exact,
                  &(struct hop){
                      .parity = parity, .out = &twice, .in = &once, .adjoint = true, .is_folded = is_folded},
                  &f->columns);
    struct sums square, product;
    field_combine(&(struct combination){.x = &once, .sums = domain_begin_sum(domain)}, &f->columns);
    domain_sum(domain, &square);
    field_combine(&(struct combination){.x = &twice, .probe = &f->wide, .sums = domain_begin_sum(domain)},
                  &f->columns);
    domain_sum(domain, &product);
    const double error = error_of(f, &f->out, &once);
    pool_release(&scratch);
    return error + cabs(complex_sum(&product, 0, SUM_PROBE) / square.of[0][SUM_NORM2] - 1);
}

static void time_and_verify(struct bench_row rows[2], struct fields *f, const qv_operator *op,
                            const qv_gauge *gauge, const struct bench_setting *setting)
{
    const bool is_clover = setting->quarks == BENCH_CLOVER;
    const double seconds = setting->seconds;
    const double sites = 0.5 * f->context->core.domain.geometry.volume * setting->slices * f->columns.count;
    fill_wide(f, NULL, NULL);
    field_narrow(&f->v, f->factor, &f->wide, &f->columns);

    rows[1] = (struct bench_row){.name = is_clover ? "clover" : "even_odd",
                                 .rate = measure_rate(f->context, seconds, apply_even_odd, f),
                                 .sites = sites};
    rows[1].error = even_odd_error(f, op);

    rows[0] = (struct bench_row){
        .name = "hop", .rate = measure_rate(f->context, seconds, hop_both_ways, f), .sites = 2 * sites};
    rows[0].error = is_clover ? wilson_hop_error(f, op, gauge) : other_hop_error(f, op);
}

int bench_dslash(struct bench_row rows[2], const qv_operator *op, const qv_gauge *gauge,
                 const struct bench_setting *setting)
{
    static const double accuracy[PRECISIONS] = {[DOUBLE] = 1e-14, [SINGLE] = 2e-6, [HALF] = 2e-4};
    const enum precision precision = bench_precision(setting);
    qv_context *context = op->context;
    struct fields f = {.context = context,
                       .pool = {.device = &context->core.domain.device},
                       .columns = first_columns(setting->columns)};
    const struct fermion *narrow =
        fermion_narrow(&f.pool, op->fermion, precision, setting->link_reals < 2 * LINK);
    f.schur =
        schur_of(&f.pool, narrow, op->fermion->can_be_folded ? FOLDED : SYMMETRIC, ODD, setting->columns);
    FOR_EACH_COLUMN(c, &f.columns)
        f.factor[c] = 1 + c;
    f.v = field_create(&f.pool, op->fermion->space, narrow ? narrow->precision : precision, setting->columns);
    f.out = field_like(&f.pool, &f.v, setting->columns);
    f.wide = field_create(&f.pool, op->fermion->space, DOUBLE, setting->columns);
    if (narrow && narrow->link_reals != setting->link_reals)
        status_fail(&context->core.status, BAD_INPUT,
                    "these links cannot be stored in %d reals in %s precision: use --links 18",
                    setting->link_reals, precision_name(precision));
    if (!agreed(context))
        time_and_verify(rows, &f, op, gauge, setting);
    for (int n = 0; n < 2 && !agreed(context); n++)
        if (!(rows[n].error < accuracy[precision]))
            status_fail(&context->core.status, MACHINE_FAILED,
                        "the %s kernel is wrong: its relative error is %g", rows[n].name, rows[n].error);

    pool_release(&f.pool);
    return context->core.status.code;
}
