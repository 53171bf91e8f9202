// QDP++'s fermions as the columns of a field of Quiver's.
#ifndef CONTRIB_CHROMA_FIELD_H
#define CONTRIB_CHROMA_FIELD_H

#include "context.h"

#include <vector>

namespace QuiverPlugin
{

// For each column, the first in an array of its slices of the fifth dimension. They may lie anywhere.
using Sources = std::vector<const LatticeFermion *>;
using Solutions = std::vector<LatticeFermion *>;

class Field
{
  public:
    // `slices` is the operator's Ls, or 1.
    Field(const qv_operator *op, int slices, int columns);

    qv_field *handle() const
    {
        return field.get();
    }

    void put(const Sources &columns);

    // Sites outside the subset stay as they are.
    void get(const Solutions &columns, const Subset &subset) const;

  private:
    const int slices;
    Owned<qv_field> field{nullptr, qv_field_destroy};
};

} // namespace QuiverPlugin

#endif
