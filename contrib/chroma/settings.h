// The <InvertParam> of a job that was written for any of Chroma's solvers.
#ifndef CONTRIB_CHROMA_SETTINGS_H
#define CONTRIB_CHROMA_SETTINGS_H

#include "context.h"

#include <vector>

namespace QuiverPlugin
{

struct Settings {
    Settings(XMLReader &xml, const std::string &path);

    std::vector<double> tolerances; // one, or one for each shift
    int max_iterations = 0;
    qv_method method = QV_METHOD_AUTO;
    qv_precision precision = QV_PRECISION_AUTO;
    qv_stop stop = QV_STOP_AUTO;
    int slice_direction = -1; // the action's time
    double slack = 1;         // a residual may be this far above its tolerance
    std::string subspace;     // names a multigrid set-up that solvers share
    int refresh_at = 60;      // iterations
};

} // namespace QuiverPlugin

#endif
