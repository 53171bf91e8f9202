/* A stand-in for MILC, with just the names that the plug-in uses (contrib/milc/headers/milc.h). Its fields
 * have MILC's layout. Its structures have fewer members, in another order. */
#ifndef TESTS_MILC_H
#define TESTS_MILC_H

#include <stddef.h>

#if MILC_PRECISION == 1
typedef float Real;
typedef float _Complex Complex;
#else
typedef double Real;
typedef double _Complex Complex;
#endif

enum { ODD = 1, EVEN = 2, EVENANDODD = 3 };

typedef struct {
    Complex c[3];
} su3_vector;

typedef struct {
    Complex e[3][3];
} su3_matrix;

typedef struct {
    double eps_naik;
    su3_matrix *fat, *lng; /* [site][mu] */
} imp_ferm_links_t;

typedef struct {
    Real resid, relresid, final_rsq, final_relrsq, size_r, size_relr;
    int parity, max, nrestart, converged, final_iters, final_restart;
} quark_invert_control;

typedef struct {
    Real offset;
} ks_param;

extern int nx, ny, nz, nt, total_iters;

int mynode(void);
int numnodes(void);
void *mycomm(void);
void terminate(int status);
const int *get_logical_dimensions(void);
const int *get_logical_coordinate(void);
int node_number(int x, int y, int z, int t);
size_t node_index(int x, int y, int z, int t);
void clearvec(su3_vector *vector);

/* out = D in, on all sites. */
void dslash_fn_field(su3_vector *in, su3_vector *out, int parity, imp_ferm_links_t *fn);

/* These are defined nowhere, so only the plug-in can serve them. */
int ks_congrad_parity_cpu(su3_vector *source, su3_vector *solution, quark_invert_control *qic, Real mass,
                          imp_ferm_links_t *fn);
int ks_congrad_block_parity_cpu(int count, su3_vector **sources, su3_vector **solutions,
                                quark_invert_control *qic, Real mass, imp_ferm_links_t *fn);
int ks_multicg_offset_field_cpu(su3_vector *source, su3_vector **solutions, ks_param *ksp, int count,
                                quark_invert_control *qic, imp_ferm_links_t *fn);

/* ---- The rest is the stand-in's own ---- */

extern size_t own_sites;

/* Ways to be unlike MILC. */
extern struct stand_in {
    int has_other_layout, has_other_hop, hides_communicator;
} stand_in;

/* Starts MPI as MILC does. The ranks share direction `split`, in falling order. */
void stand_in_start(int split);

/* Zeros, for free(). */
void *stand_in_zeros(size_t count, size_t size);

#endif
