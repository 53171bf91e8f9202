// Quiver on Chroma's lattice: one context for the whole run.
#ifndef CONTRIB_CHROMA_CONTEXT_H
#define CONTRIB_CHROMA_CONTEXT_H

#include <chromabase.h>
#include <memory>
#include <quiver.h>

namespace QuiverPlugin
{

using namespace Chroma;

// Opened at first use. It is never closed, as MPI has ended before static objects do.
qv_context *context();

// QDP++'s order of sites and precision.
const qv_layout *layout();

// Ends the run, as Chroma's own solvers do.
[[noreturn]] void fail(const std::string &message);
void check(qv_status status);

template <typename Handle> using Owned = std::unique_ptr<Handle, void (*)(Handle *)>;

} // namespace QuiverPlugin

#endif
