#include "field.h"

namespace QuiverPlugin
{
namespace
{

// A column as Quiver has it, with the slices of a site next to each other.
using Records = std::vector<LatticeFermion::Subtype_t>;

} // namespace

Field::Field(const qv_operator *op, int slices, int columns) : slices(slices)
{
    qv_field *made = nullptr;
    check(qv_field_create_for(op, columns, &made));
    field.reset(made);
}

void Field::put(const Sources &columns)
{
    const int sites = Layout::sitesOnNode();
    std::vector<Records> copies(columns.size());
    std::vector<const void *> arrays;
    for (size_t c = 0; c < columns.size(); c++) {
        if (slices > 1) {
            copies[c].reserve(static_cast<size_t>(sites) * slices);
            for (int site = 0; site < sites; site++)
                for (int s = 0; s < slices; s++)
                    copies[c].push_back(columns[c][s].elem(site));
        }
        arrays.push_back(slices > 1 ? copies[c].data() : &columns[c]->elem(0));
    }
    check(qv_field_import(handle(), arrays.data(), layout()));
}

void Field::get(const Solutions &columns, const Subset &subset) const
{
    std::vector<Records> copies(columns.size());
    std::vector<void *> arrays;
    for (Records &copy : copies) {
        copy.resize(static_cast<size_t>(Layout::sitesOnNode()) * slices);
        arrays.push_back(copy.data());
    }
    check(qv_field_export(handle(), arrays.data(), layout()));
    const multi1d<int> &sites = subset.siteTable();
    for (size_t c = 0; c < columns.size(); c++)
        for (int n = 0; n < subset.numSiteTable(); n++)
            for (int s = 0; s < slices; s++)
                columns[c][s].elem(sites[n]) = copies[c][static_cast<size_t>(sites[n]) * slices + s];
}

} // namespace QuiverPlugin
