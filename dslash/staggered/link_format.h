/* The fat or the long links of a staggered operator, as kernels see them.
 *
 * A site stores a link for each direction, as the columns of a field, with every sign and factor in it. A
 * backward one is stored as its other end has it, and not as its adjoint. So both ends round alike, and D
 * stays exactly anti-Hermitian in any precision.
 *
 * A long link is a multiple of a matrix in U(3). Compressed, it is two rows and a number h, whose size is
 * that of the other entries: row 2 = h conj(row 0 x row 1) / size^2. */
#ifndef DSLASH_STAGGERED_LINK_FORMAT_H
#define DSLASH_STAGGERED_LINK_FORMAT_H
#include "lib/device/launch.h"
#include "lib/device/record_sizes.h"

enum { COMPRESSED_LINK = TWO_ROWS + 1 };

struct stored_links {
    struct view view;
    bool is_compressed;
    double size2; /* the mean of |row|^2 */
};

#endif
