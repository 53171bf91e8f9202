/* All that the plug-in uses of MILC, from the user's own headers, as the structures differ between versions.
 * tests/milc/milc.h stands in for this file where there is no MILC. */
#ifndef QUIVER_MILC_H
#define QUIVER_MILC_H

#include <stdio.h>

#include <include/generic.h>
#include <include/imp_ferm_links.h>

/* Each application has these in its own lattice.h. */
extern int nx, ny, nz, nt, total_iters;

#endif
