#include "job/report/report_spectrum.h"

#include "job/xml/xml_output.h"

static void add_header(xmlNode *parent, const char *name, const struct task *maker)
{
    xmlNode *record = parent ? xml_parse(maker->record) : NULL, *header = xml_add(parent, name);
    xml_add_children(header, record);
    if (maker->config)
        xml_add_document(header, "Config_info", maker->config);
    xml_discard(record);
}

static void add_propagators(xmlNode *pair, const struct task *task, double *const norms[2], int slices)
{
    const struct task *const quarks[2] = {task->operand[FIRST], task->operand[SECOND]};
    xml_add_reals(pair, "Mass_1", &quarks[0]->provenance.mass, 1);
    xml_add_reals(pair, "Mass_2", &quarks[1]->provenance.mass, 1);
    xml_add_text(pair, "t0", "%d", quarks[0]->provenance.frame.slice);
    xmlNode *headers = xml_add(pair, "Forward_prop_headers"),
            *correlators = xml_add(pair, "Forward_prop_correlator"), *types = xml_add(pair, "SourceSinkType");
    for (int n = 0; n < 2; n++) {
        const struct provenance *p = &quarks[n]->provenance;
        add_header(headers, n ? "Second_forward_prop" : "First_forward_prop", quarks[n]);
        xml_add_reals(correlators, n ? "forward_prop_corr_2" : "forward_prop_corr_1", norms[n], slices);
        xml_add_text(types, n ? "source_type_2" : "source_type_1", "%s", p->source.type);
        xml_add_text(types, n ? "source_disp_type_2" : "source_disp_type_1", "%s", p->source.displacement);
        xml_add_text(types, n ? "sink_type_2" : "sink_type_1", "%s", p->sink.type);
        xml_add_text(types, n ? "sink_disp_type_2" : "sink_disp_type_1", "%s", p->sink.displacement);
    }
}

static xmlNode *add_family(xmlNode *pair, const struct provenance *p, const char *family)
{
    static const char *const profiles[] = {[POINT] = "Point",
                                           [SHELL] = "Shell",
                                           [WALL] = "Wall",
                                           [NOISE] = "Noise",
                                           [CORNER_WALL] = "CornerWall"};
    char name[64];
    snprintf(name, sizeof name, "%s_%s_%s", profiles[p->source.profile], profiles[p->sink.profile], family);
    return xml_add(pair, name);
}

static xmlNode *add_numbered(xmlNode *list, const char *tag, int number)
{
    xmlNode *elem = xml_add(list, "elem");
    xml_add_text(elem, tag, "%d", number);
    return elem;
}

static void add_momenta(xmlNode *hadron, const char *tag, const dcomplex *correlators, int channel,
                        const struct spectrum *s)
{
    xmlNode *list = xml_add(hadron, "momenta");
    for (int n = 0; list && n < s->momenta.count; n++) {
        const int *p = s->momenta.momentum[n];
        xmlNode *elem = add_numbered(list, "sink_mom_num", n);
        xml_add_text(elem, "sink_mom", "%d %d %d", p[0], p[1], p[2]);
        xml_add_complexes(elem, tag, &correlators[((size_t)channel * s->momenta.count + n) * s->slices].re,
                          s->slices);
    }
}

static void add_currents(xmlNode *group, const struct spectrum *s)
{
    xml_add_text(group, "num_vec_cur", "%d", VECTOR_CURRENTS / 3);
    xmlNode *vector = xml_add(group, "Vector_currents"), *axial = xml_add(group, "Axial_currents");
    const double *axial_currents = s->currents + VECTOR_CURRENTS * s->slices;
    for (int n = 0; n < VECTOR_CURRENTS; n++)
        xml_add_reals(add_numbered(vector, "current_value", n), "vector_current", s->currents + n * s->slices,
                      s->slices);
    for (int n = 0; n < CURRENTS - VECTOR_CURRENTS; n++)
        xml_add_reals(add_numbered(axial, "current_value", n), "axial_current",
                      axial_currents + n * s->slices, s->slices);
}

static const struct {
    const char *pairs, *mesons;
} tags[QUARK_KINDS] = {
    [OF_SPINORS] = {.pairs = "Wilson_hadron_measurements", .mesons = "Wilson_Mesons"},
    [OF_COLOUR_VECTORS] = {.pairs = "Staggered_hadron_measurements", .mesons = "Staggered_Mesons"}};

void report_spectrum(xmlNode *entry, const struct task *task, enum quark_kind quarks,
                     const struct spectrum *spectrum, double *const norms[2])
{
    const struct provenance *p = &task->operand[FIRST]->provenance;
    xmlNode *pair =
        xml_add(task->continues ? xmlLastElementChild(entry) : xml_add(entry, tags[quarks].pairs), "elem");
    add_propagators(pair, task, norms, spectrum->slices);
    xmlNode *mesons = spectrum->mesons ? add_family(pair, p, tags[quarks].mesons) : NULL;
    for (int n = 0; mesons && n < meson_count(spectrum); n++)
        add_momenta(add_numbered(mesons, "gamma_value", spectrum->first_meson + n), "mesprop",
                    spectrum->mesons, n, spectrum);
    if (spectrum->currents)
        add_currents(add_family(pair, p, "Meson_Currents"), spectrum);
    xmlNode *baryons = spectrum->baryons ? add_family(pair, p, "Wilson_Baryons") : NULL;
    for (int n = 0; n < spectrum->baryon_count; n++)
        add_momenta(add_numbered(baryons, "baryon_num", spectrum->baryon_number[n]), "barprop",
                    spectrum->baryons, n, spectrum);
}
