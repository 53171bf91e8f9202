#include "milc.h"

#include <complex.h>
#include <mpi.h>
#include <stdlib.h>

int nx = 4, ny = 4, nz = 4, nt = 12, total_iters;
size_t own_sites;
struct stand_in stand_in;

static MPI_Comm comm;
static int rank, ranks, split_direction, lattice[4], grid[4], place[4], box[4];

void stand_in_start(int split)
{
    int provided;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_SINGLE, &provided);
    if (provided != MPI_THREAD_SINGLE)
        abort();
    MPI_Comm_dup(MPI_COMM_WORLD, &comm);
    MPI_Comm_rank(comm, &rank);
    MPI_Comm_size(comm, &ranks);
    int *const extents[4] = {&nx, &ny, &nz, &nt};
    split_direction = split;
    own_sites = 1;
    for (int mu = 0; mu < 4; mu++) {
        grid[mu] = mu == split ? ranks : 1;
        place[mu] = mu == split ? ranks - 1 - rank : 0;
        if (mu < 3)
            *extents[mu] *= grid[mu];
        lattice[mu] = *extents[mu];
        box[mu] = lattice[mu] / grid[mu];
        own_sites *= box[mu];
    }
}

void *stand_in_zeros(size_t count, size_t size)
{
    void *memory = calloc(count, size);
    if (!memory)
        abort();
    return memory;
}

int mynode(void)
{
    return rank;
}

int numnodes(void)
{
    return ranks;
}

void *mycomm(void)
{
    return stand_in.hides_communicator ? NULL : &comm;
}

/* It hangs unless all ranks come, as MILC's does. */
void terminate(int status)
{
    MPI_Barrier(comm);
    MPI_Finalize();
    exit(status);
}

const int *get_logical_dimensions(void)
{
    return grid;
}

const int *get_logical_coordinate(void)
{
    return place;
}

int node_number(int x, int y, int z, int t)
{
    return ranks - 1 - (int[]){x, y, z, t}[split_direction] / box[split_direction];
}

size_t node_index(int x, int y, int z, int t)
{
    const size_t site = x % box[0] + box[0] * (y % box[1] + box[1] * (z % box[2] + box[2] * (t % box[3])));
    return (site + (x + y + z + t + stand_in.has_other_layout) % 2 * own_sites) / 2;
}

void clearvec(su3_vector *vector)
{
    *vector = (su3_vector){{0}};
}

/* The fields of all ranks, one after the other. */
static void *gathered(const void *own, size_t site_bytes)
{
    const int bytes = (int)(own_sites * site_bytes);
    void *all = stand_in_zeros(ranks, bytes);
    MPI_Allgather(own, bytes, MPI_BYTE, all, bytes, MPI_BYTE, comm);
    return all;
}

/* The place in those of the site `steps` along mu from a site of the lattice. */
static size_t place_of(int site, int mu, int steps)
{
    int x[4];
    for (int nu = 0; nu < 4; nu++) {
        x[nu] = (site + (nu == mu ? steps + lattice[nu] : 0)) % lattice[nu];
        site /= lattice[nu];
    }
    return node_number(x[0], x[1], x[2], x[3]) * own_sites + node_index(x[0], x[1], x[2], x[3]);
}

static void add_hops(su3_vector *out, const su3_vector *in, const su3_matrix *own_links, int length)
{
    su3_matrix *links = gathered(own_links, 4 * sizeof *links);
    for (int site = 0; site < nx * ny * nz * nt; site++) {
        const size_t here = place_of(site, 0, 0);
        for (int mu = 0; mu < 4 && here / own_sites == (size_t)rank; mu++) {
            const size_t ahead = place_of(site, mu, length), behind = place_of(site, mu, -length);
            for (int a = 0; a < 3; a++)
                for (int b = 0; b < 3; b++)
                    out[here % own_sites].c[a] += links[4 * here + mu].e[a][b] * in[ahead].c[b] -
                                                  conj(links[4 * behind + mu].e[b][a]) * in[behind].c[b];
        }
    }
    free(links);
}

void dslash_fn_field(su3_vector *in, su3_vector *out, int parity, imp_ferm_links_t *fn)
{
    if (parity != EVENANDODD)
        abort();
    su3_vector *all = gathered(in, sizeof *in);
    for (size_t site = 0; site < own_sites; site++)
        clearvec(&out[site]);
    add_hops(out, all, fn->fat, 1);
    add_hops(out, all, fn->lng, 3);
    if (stand_in.has_other_hop && rank == ranks - 1)
        out[7].c[1] += 1e-3F;
    free(all);
}
