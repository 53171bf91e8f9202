#include "api/arrays.h"
#include "api/handles.h"
#include "lib/device/record_sizes.h"
#include "physics/gauge/observables.h"

#include <stdlib.h>

qv_status qv_gauge_create(qv_context *context, qv_gauge **gauge)
{
    if (gauge)
        *gauge = NULL;
    if (!begin_call(context))
        return QV_BAD_INPUT;
    qv_gauge *self = NULL;
    if (require(context, gauge, "the place for the gauge field is NULL"))
        self = allocate_handle(&context->core.status, sizeof *self);
    if (self) {
        *self = (qv_gauge){.context = context, .pool.device = &context->core.domain.device, .usable = true};
        self->links = gauge_create(&self->pool, &context->core.layout);
        gauge_set_unit(&self->links);
        self->fingerprint = fingerprint_of_unit_links();
    }
    if (agreed(context) || !self || !gauge) {
        qv_gauge_destroy(self);
        return end_call(context);
    }
    self->number = next_number(context);
    *gauge = self;
    return end_call(context);
}

void qv_gauge_destroy(qv_gauge *gauge)
{
    if (!gauge)
        return;
    pool_release(&gauge->pool);
    end_call(gauge->context);
    free(gauge);
}

static void take_link_arrays(qv_context *context, struct link_arrays *arrays, const void *const links[4],
                             const qv_layout *layout)
{
    const struct array_kind kind = {.name = "links", .numbers = 2 * LINK};
    *arrays = (struct link_arrays){.extent = {XYZT(context->core.domain.geometry.local)}};
    const bool has_arrays =
        take_arrays(context, &arrays->layout, layout, &kind, links, 4) && has_results(context);
    for (int mu = 0; mu < 4 && has_arrays; mu++)
        arrays->of_direction[mu] = (void *)links[mu];
}

qv_status qv_gauge_import(qv_gauge *gauge, const void *const links[4], const qv_layout *layout)
{
    if (!gauge || !begin_call(gauge->context))
        return QV_BAD_INPUT;
    qv_context *context = gauge->context;
    struct link_arrays arrays;
    take_link_arrays(context, &arrays, links, layout);
    if (!AGREED_ON(context, "the gauge field", gauge->number)) {
        gauge->usable = !gauge_import(&gauge->links, &arrays, &context->core.domain);
        gauge->fingerprint = (struct fingerprint){""};
    }
    return end_call(context);
}

qv_status qv_gauge_export(const qv_gauge *gauge, void *const links[4], const qv_layout *layout)
{
    if (!gauge || !begin_call(gauge->context))
        return QV_BAD_INPUT;
    qv_context *context = gauge->context;
    struct link_arrays arrays;
    require(context, gauge->usable, "the links are unusable after a failed call");
    take_link_arrays(context, &arrays, (const void *const *)links, layout);
    if (has_results(context))
        gauge_to_arrays(&arrays, &gauge->links);
    AGREED_ON(context, "the gauge field", gauge->number);
    return end_call(context);
}

static qv_status read_links(qv_gauge *gauge, const char *path, bool admits_any_links)
{
    qv_file file = QV_FILE_INIT;
    file.path = path;
    file.any_links = admits_any_links;
    return qv_gauge_load(gauge, &file);
}

qv_status qv_gauge_read(qv_gauge *gauge, const char *path)
{
    return read_links(gauge, path, false);
}

qv_status qv_gauge_read_any(qv_gauge *gauge, const char *path)
{
    return read_links(gauge, path, true);
}

qv_status qv_gauge_plaquette(const qv_gauge *gauge, double *plaquette)
{
    if (!gauge || !begin_call(gauge->context))
        return QV_BAD_INPUT;
    struct gauge_averages averages;
    require(gauge->context, plaquette, "the place for the plaquette is NULL");
    require(gauge->context, gauge->usable, "the links are unusable after a failed call");
    if (!AGREED_ON(gauge->context, "the gauge field", gauge->number) &&
        !measure_gauge(&averages, &gauge->links, &gauge->context->core.domain) && plaquette)
        *plaquette = averages.plaquette;
    return end_call(gauge->context);
}

const char *qv_gauge_fingerprint(const qv_gauge *gauge)
{
    return gauge && gauge->usable ? gauge->fingerprint.text : "";
}
