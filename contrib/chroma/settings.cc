#include "settings.h"

#include <algorithm>
#include <cctype>
#include <map>

namespace QuiverPlugin
{
namespace
{

using Names = std::initializer_list<const char *>;

// The one that the group has, or "" for none. Several must agree.
std::string tag_among(XMLReader &group, Names names)
{
    std::string found, first_text;
    for (const char *name : names) {
        if (!group.count(name))
            continue;
        std::string text;
        read(group, name, text);
        if (!found.empty() && text != first_text)
            fail("<" + found + "> and <" + name + "> differ; keep one of them");
        found = name;
        first_text = text;
    }
    return found;
}

template <typename Value> void read_optional(XMLReader &group, const std::string &name, Value &value)
{
    if (!name.empty() && group.count(name))
        read(group, name, value);
}

// A hint that we do not know changes nothing.
template <typename Choice>
void read_hint(XMLReader &group, const char *name, const std::map<std::string, Choice> &choices,
               Choice &choice)
{
    std::string text;
    read_optional(group, name, text);
    choice = choices.count(text) ? choices.at(text) : choice;
}

qv_stop read_stop(XMLReader &group)
{
    const std::map<std::string, qv_stop> choices = {
        {"auto", QV_STOP_AUTO}, {"lattice", QV_STOP_LATTICE}, {"slices", QV_STOP_SLICES}};
    std::string text = "auto", word;
    read_optional(group, "stop", text);
    for (const unsigned char letter : text)
        if (!std::isspace(letter))
            word += static_cast<char>(std::tolower(letter));
    if (!choices.count(word))
        fail("<stop> must be auto, lattice or slices, not \"" + text + "\"");
    return choices.at(word);
}

} // namespace

Settings::Settings(XMLReader &xml, const std::string &path)
{
    XMLReader group(xml, path);
    const std::string tolerance =
        tag_among(group, {"RsdTarget", "RsdCG", "RsdBiCGStab", "RsdMR", "Residual", "OuterSolverRsdTarget"});
    const std::string limit =
        tag_among(group, {"MaxIter", "MaxCG", "MaxBiCGStab", "MaxMR", "OuterSolverMaxIters"});
    multi1d<double> given;
    read_optional(group, tolerance, given);
    if (!given.size())
        fail("there is no tolerance: give <RsdTarget>");
    tolerances.assign(given.slice(), given.slice() + given.size());

    const qv_solver_options defaults = QV_SOLVER_OPTIONS_INIT;
    max_iterations = defaults.max_iterations;
    read_optional(group, limit, max_iterations);
    stop = read_stop(group);
    read_optional(group, "slice_direction", slice_direction);
    read_optional(group, "RsdToleranceFactor", slack);
    read_optional(group, "SubspaceID", subspace);
    read_optional(group, "ThresholdCount", refresh_at);
    read_hint(group, "CudaSloppyPrecision", {{"DOUBLE", QV_DOUBLE}, {"SINGLE", QV_SINGLE}, {"HALF", QV_HALF}},
              precision);
    read_hint(
        group, "SolverType",
        {{"CG", QV_CG}, {"BICGSTAB", QV_BICGSTAB}, {"SCHWARZ", QV_SCHWARZ}, {"MULTIGRID", QV_MULTIGRID}},
        method);
    method = subspace.empty() ? method : QV_MULTIGRID;
    precision = method >= QV_SCHWARZ && precision == QV_DOUBLE ? QV_SINGLE : precision;

    // A limit on the outer steps of a nested solver must not cap our iterations.
    if (group.count("SubspaceID | InnerSolverParams | GCRInnerParams | MULTIGRIDParams | NKrylov | Residual "
                    "| OuterSolverMaxIters"))
        max_iterations = std::max(max_iterations, defaults.max_iterations);
}

} // namespace QuiverPlugin
