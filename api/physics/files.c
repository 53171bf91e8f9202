/* Files of links, of propagators, and of tables. */
#include "api/physics/checks.h"
#include "io/field_inspection.h"
#include "io/gauge_file.h"
#include "io/hdf5/hdf5_field.h"
#include "io/hdf5/table_group.h"
#include "io/propagator_file.h"

#include <stdlib.h>
#include <string.h>

_Static_assert(QV_REALS == (int)REAL_TABLE && QV_COMPLEXES == (int)COMPLEX_TABLE,
               "public and private constants are the same numbers");

/* Collective. A format that is not given stays UNKNOWN_FORMAT. */
static int take_file(qv_context *context, qv_file *own, struct field_file *file, const qv_file *given)
{
    static const int formats[] = {
        [QV_FORMAT_AUTO] = UNKNOWN_FORMAT,  [QV_LIME] = LIME_FORMAT,   [QV_HDF5] = HDF5_FORMAT,
        [QV_NERSC] = NERSC_FORMAT,          [QV_USQCD] = USQCD_FORMAT, [QV_OPENQCD] = OPENQCD_FORMAT,
        [QV_DDALPHAAMG] = DDALPHAAMG_FORMAT};
    *own = (qv_file)QV_FILE_INIT;
    take_struct(context, own, sizeof *own, given, "qv_file");
    const bool is_known =
        require(context, (unsigned)own->format < COUNT_OF(formats), "the file's format is unknown");
    *file = (struct field_file){.path = own->path,
                                .dataset = own->dataset,
                                .admits_any_links = own->any_links,
                                .has_checked_tails = own->has_checked_tails,
                                .precision = own->precision == QV_SINGLE ? SINGLE : DOUBLE};
    agreed_on_path(context, own->path);
    agreed_on_text(context, "the dataset", own->dataset ? own->dataset : "");
    AGREED_ON(context, "the choice to admit any links", !own->any_links);
    AGREED_ON(context, "the file's options", own->format, own->if_exists, own->precision,
              !own->has_checked_tails);
    return is_known ? formats[own->format] : UNKNOWN_FORMAT;
}

/* Collective. False after a failure. */
static bool take_input(qv_context *context, struct field_file *file, const qv_file *given)
{
    qv_file own;
    const int format = take_file(context, &own, file, given);
    file->format = format == UNKNOWN_FORMAT ? LIME_FORMAT : (enum file_format)format;
    return !context->core.status.code;
}

/* Collective. False after a failure. `own` gets the caller's struct. */
static bool take_output(qv_context *context, struct field_file *file, qv_file *own, const qv_file *given,
                        bool is_propagator)
{
    int format = take_file(context, own, file, given);
    file->is_propagator = is_propagator;
    if (context->core.status.code)
        return false;
    format = format == UNKNOWN_FORMAT ? format_by_suffix(own->path) : format;
    file->format = (enum file_format)format;
    require(context, format != UNKNOWN_FORMAT,
            "the name has none of the suffixes .lime, .ildg, .h5, .hdf5 and .nersc, so it needs a format");
    require(context, (unsigned)own->precision <= QV_SINGLE, "files are in double or single precision");
    require(context, format == HDF5_FORMAT || (!own->dataset && own->if_exists != QV_ADD),
            "only an HDF5 file has datasets, or can be added to");
    file->extends = require_writable(context, own->path, own->if_exists) && own->if_exists == QV_ADD;
    if (file->extends && context->core.domain.comm.rank == 0 && !context->core.status.code &&
        hdf5_holds(file, &context->core.status))
        status_fail(&context->core.status, BAD_INPUT, "the file holds %s already; give this one another name",
                    own->dataset ? own->dataset : "the default dataset");
    agreed(context);
    return !status_locate(&context->core.status, "%s", own->path);
}

/* Takes the header's record, and releases the rest. */
static void keep_record(qv_context *context, struct field_header *header)
{
    free(context->record);
    context->record = header->description;
    header->description = NULL;
    field_header_release(header);
}

const char *qv_record(const qv_context *context)
{
    return context && context->record ? context->record : "";
}

static int read_and_upload(qv_gauge *gauge, const struct field_file *input, const struct field_header *header)
{
    struct domain *domain = &gauge->context->core.domain;
    struct pool scratch = {.device = &domain->device};
    struct host_gauge on_host = host_gauge_create(&scratch, domain);
    struct gauge_averages averages;
    if (!comm_agree(&domain->comm) && !gauge_file_read(&on_host, &averages, input, header, domain)) {
        if (!domain->device.dry)
            gauge->fingerprint = take_fingerprint(&on_host, domain);
        gauge_upload(&gauge->links, &on_host, domain);
    }
    pool_release(&scratch);
    return domain->status->code;
}

qv_status qv_gauge_load(qv_gauge *gauge, const qv_file *file)
{
    if (!gauge || !begin_call(gauge->context))
        return QV_BAD_INPUT;
    qv_context *context = gauge->context;
    struct domain *domain = &context->core.domain;
    struct field_header header = {0};
    struct field_file input;
    take_input(context, &input, file);
    gauge->usable = !AGREED_ON(context, "the gauge field", gauge->number) &&
                    !field_file_inspect(&header, &input, domain->geometry.global, &domain->comm) &&
                    !read_and_upload(gauge, &input, &header);
    keep_record(context, &header);
    return end_call(context);
}

qv_status qv_gauge_store(const qv_gauge *gauge, const qv_file *file)
{
    if (!gauge || !begin_call(gauge->context))
        return QV_BAD_INPUT;
    qv_context *context = gauge->context;
    struct domain *domain = &context->core.domain;
    struct field_file output;
    qv_file own;
    require_links(context, gauge);
    if (take_output(context, &output, &own, file, false))
        require(context,
                output.format == LIME_FORMAT || output.format == HDF5_FORMAT || output.format == NERSC_FORMAT,
                "links are written as LIME, HDF5 or NERSC");
    struct pool scratch = {.device = &domain->device};
    struct host_gauge on_host = host_gauge_create(&scratch, domain);
    struct gauge_averages averages;
    if (!AGREED_ON(context, "the gauge field", gauge->number) &&
        !gauge_download(&on_host, &gauge->links, domain) && !domain->device.dry &&
        !measure_host_gauge(&averages, &on_host, domain))
        gauge_file_write(&on_host, &averages, &output, own.record ? own.record : "<links/>", domain);
    pool_release(&scratch);
    return end_call(context);
}

static void read_propagator(qv_field *propagator, const struct field_file *input)
{
    qv_context *context = propagator->context;
    struct domain *domain = &context->core.domain;
    struct field_header header = {0};
    if (domain->device.dry)
        propagator_file_count_memory(&propagator->field);
    else if (!field_file_inspect(&header, input, domain->geometry.global, &domain->comm))
        propagator_file_read(&propagator->field, input, &header, domain);
    keep_record(context, &header);
}

qv_status qv_propagator_load(qv_context *context, const qv_file *file, qv_field **propagator, int *spins)
{
    if (propagator)
        *propagator = NULL;
    if (!begin_call(context))
        return QV_BAD_INPUT;
    struct domain *domain = &context->core.domain;
    struct field_file input;
    require(context, propagator && spins, "the place for the propagator or its spins is NULL");
    if (!take_input(context, &input, file) || !propagator || !spins)
        return end_call(context);
    input.is_propagator = true;
    input.quarks = quarks_in_file(&input, domain->geometry.global, &domain->comm);
    const struct propagator_shape shape = propagator_shape(input.quarks);
    *spins = shape.spins;
    if (!agreed(context) && !qv_field_create_of(context, shape.spins, 1, shape.columns, propagator))
        read_propagator(*propagator, &input);
    if (agreed(context)) {
        qv_field_destroy(*propagator);
        *propagator = NULL;
    }
    return end_call(context);
}

/* Collective. A heavy quark's tail must not be stored as zeros. */
static void widen_if_needed(struct field_file *output, const struct field *propagator, struct domain *domain)
{
    struct pool scratch = {.device = &domain->device};
    double *norms = pool_take(&scratch, HOST_MEMORY, sizeof(double) * domain->geometry.global[3]);
    if (!comm_agree(&domain->comm) && !slice_norms(norms, propagator, 3, domain) && norms &&
        !fits_single_precision(norms, 3, domain->geometry.global, output->quarks)) {
        output->precision = DOUBLE;
        status_log(domain->status, LOG_WARNING,
                   "%s is stored in double precision, since some time slices are beyond the range of single",
                   output->path);
    }
    pool_release(&scratch);
}

qv_status qv_propagator_store(const qv_field *propagator, const qv_field *source, const qv_file *file)
{
    if (!propagator || !begin_call(propagator->context))
        return QV_BAD_INPUT;
    qv_context *context = propagator->context;
    struct domain *domain = &context->core.domain;
    struct field_file output;
    qv_file own;
    if (require_propagator(context, propagator) && source)
        require_alike(context, propagator, source);
    if (take_output(context, &output, &own, file, true)) {
        require(context,
                output.format == LIME_FORMAT || output.format == HDF5_FORMAT || output.format == USQCD_FORMAT,
                "a propagator is written as LIME, HDF5 or USQCD");
        require(context, (output.format == USQCD_FORMAT) == (source != NULL),
                "a USQCD file needs the source, and no other takes it");
    }
    if (AGREED_ON(context, "the propagator", field_signature(propagator)))
        return end_call(context);
    output.quarks = quark_kind_of(&propagator->field.space);
    if (output.precision == SINGLE)
        widen_if_needed(&output, &propagator->field, domain);
    if (domain->device.dry)
        propagator_file_count_memory(&propagator->field);
    else if (!agreed(context))
        propagator_file_write(&propagator->field, source ? &source->field : NULL, &output,
                              own.record ? own.record : "<propagator/>", domain);
    return end_call(context);
}

/* The arrays and the attributes of a group. Each list ends with a zero. */
struct sorted_tables {
    const char *names[QV_MAX_TABLES + 1];
    struct group_table arrays[QV_MAX_TABLES];
    struct group_note notes[QV_MAX_TABLES + 1];
    int array_count, note_count;
};

static void sort_table(qv_context *context, struct sorted_tables *sorted, const qv_table *table)
{
    const bool is_note = table->shape[0] == 0;
    bool is_sound =
        table->name && table->values &&
        (is_note ? table->kind == QV_TEXT || table->kind == QV_REALS : (unsigned)table->kind <= QV_COMPLEXES);
    for (int axis = 0; axis < MAX_TABLE_RANK; axis++)
        is_sound &= table->shape[axis] >= 0;
    if (!require(context, is_sound,
                 "a table lacks its name or its values, or its shape does not suit its kind"))
        return;
    if (is_note) {
        struct group_note *note = &sorted->notes[sorted->note_count++];
        *note =
            (struct group_note){.name = table->name, .text = table->kind == QV_TEXT ? table->values : NULL};
        note->number = note->text ? 0 : *(const double *)table->values;
        return;
    }
    struct group_table *array = &sorted->arrays[sorted->array_count];
    *array = (struct group_table){.values = table->values, .kind = (enum table_kind)table->kind};
    memcpy(array->shape, table->shape, sizeof array->shape);
    sorted->names[sorted->array_count++] = table->name;
}

qv_status qv_tables_store(qv_context *context, const qv_table *tables, int count, const qv_file *file)
{
    if (!begin_call(context))
        return QV_BAD_INPUT;
    struct sorted_tables sorted = {0};
    struct field_file output;
    qv_file own;
    const bool has_tables = require(context, tables && count >= 1 && count <= QV_MAX_TABLES,
                                    "a group has from 1 to QV_MAX_TABLES tables");
    for (int n = 0; has_tables && n < count; n++)
        sort_table(context, &sorted, &tables[n]);
    if (take_output(context, &output, &own, file, false) &&
        require(context, output.format == HDF5_FORMAT && output.dataset,
                "tables need an HDF5 file, and the name of their group") &&
        has_results(context))
        table_group_write(
            &(struct table_group){.names = sorted.names, .tables = sorted.arrays, .notes = sorted.notes},
            &output, &context->core.domain.comm);
    return end_call(context);
}
