#include "comms/gpu_sharing.h"

#include "lib/base/text.h"
#include "lib/device/pool.h"

#include <stdlib.h>
#include <string.h>
#if HAVE_HWLOC
#include <hwloc.h>
#endif

static bool is_same(const struct gpu_identity *a, const struct gpu_identity *b)
{
    return !memcmp(a->uuid, b->uuid, sizeof a->uuid);
}

/* The first rank that has chosen this GPU, or -1; and how many have. */
static int first_tenant(int *load, const struct visible_gpus *ranks, int count,
                        const struct gpu_identity *gpu)
{
    int first = -1;
    *load = 0;
    for (int rank = count - 1; rank >= 0; rank--) {
        if (ranks[rank].chosen >= 0 && is_same(&ranks[rank].identity[ranks[rank].chosen], gpu)) {
            first = rank;
            ++*load;
        }
    }
    return first;
}

/* Gives each rank that has no GPU the first one with fewer than `most` tenants, if there is one. Returns how
 * many got one. */
static int fill_gpus(struct visible_gpus *ranks, int count, int most, bool must_be_near)
{
    int placed = 0;
    for (struct visible_gpus *own = ranks; own < ranks + count; own++) {
        for (int gpu = 0, load; own->chosen < 0 && gpu < own->count; gpu++) {
            first_tenant(&load, ranks, count, &own->identity[gpu]);
            if (load < most && (own->near[gpu] || !must_be_near)) {
                own->chosen = gpu;
                placed++;
            }
        }
    }
    return placed;
}

void pair_gpus(struct visible_gpus *ranks, int count)
{
    for (int rank = 0; rank < count; rank++)
        ranks[rank].chosen = -1;
    for (int most = 1, placed = 0; placed < count; most++) {
        placed += fill_gpus(ranks, count, most, true);
        placed += fill_gpus(ranks, count, most, false);
    }
}

/* Without hwloc, or where it knows no better, no GPU is nearer than another. */
static void find_near_gpus(struct visible_gpus *own)
{
#if HAVE_HWLOC
    hwloc_topology_t topology;
    if (own->count < 2 || hwloc_topology_init(&topology))
        return;
    hwloc_bitmap_t cpus = hwloc_bitmap_alloc();
    hwloc_topology_set_io_types_filter(topology, HWLOC_TYPE_FILTER_KEEP_IMPORTANT);
    if (cpus && !hwloc_topology_load(topology) && !hwloc_get_cpubind(topology, cpus, HWLOC_CPUBIND_THREAD)) {
        for (int gpu = 0; gpu < own->count; gpu++) {
            const struct gpu_identity *id = &own->identity[gpu];
            hwloc_obj_t card =
                hwloc_get_pcidev_by_busid(topology, id->pci_domain, id->pci_bus, id->pci_device, 0);
            own->near[gpu] =
                card && hwloc_bitmap_intersects(cpus, hwloc_get_non_io_ancestor_obj(topology, card)->cpuset);
        }
    }
    hwloc_bitmap_free(cpus);
    hwloc_topology_destroy(topology);
#else
    (void)own;
#endif
}

static struct visible_gpus visible_gpus(int first, int gpus)
{
    struct visible_gpus own = {.count = gpus < MAX_GPUS ? gpus : MAX_GPUS};
    for (int gpu = 0; gpu < own.count; gpu++)
        own.identity[gpu] = cuda_identify(first + gpu);
    find_near_gpus(&own);
    return own;
}

int likely_gpu(const struct visible_gpus *own, int local_rank)
{
    int near[MAX_GPUS], count = 0;
    for (int gpu = 0; gpu < own->count; gpu++)
        if (own->near[gpu])
            near[count++] = gpu;
    return count ? near[local_rank % count] : local_rank % own->count;
}

/* -1 if the launcher does not tell. Slurm's comes last, since an mpirun within a job inherits that of its
 * script. */
static int launchers_local_rank(void)
{
    static const char *const variables[] = {"OMPI_COMM_WORLD_LOCAL_RANK", "MV2_COMM_WORLD_LOCAL_RANK",
                                            "MPI_LOCALRANKID", "PALS_LOCAL_RANKID", "SLURM_LOCALID"};
    for (int n = 0, rank; n < COUNT_OF(variables); n++)
        if (getenv(variables[n]) && parse_ints(getenv(variables[n]), &rank, 1))
            return rank;
    return -1;
}

int gpu_select_early(void)
{
    const int local_rank = launchers_local_rank();
    const int gpus = local_rank < 0 ? 0 : cuda_device_count(&(const char *){NULL});
    if (!gpus)
        return -1;
    const struct visible_gpus own = visible_gpus(0, gpus);
    const int ordinal = likely_gpu(&own, local_rank);
    return cuda_select(ordinal) ? ordinal : -1;
}

void gpu_confirm(int early, struct comm *comm)
{
    if (comm_all(comm, early < 0))
        return;
    const int gpus = cuda_device_count(&(const char *){NULL});
    int paired = -1;
    if (comm_all(comm, gpus > 0)) {
        struct node node = node_open(comm, 0);
        struct tenants tenants = {0};
        paired = tenants_open(&tenants, &node, 0, gpus, comm->status);
        tenants_close(&tenants);
        node_close(&node);
    }
    if (early >= 0 && early != paired)
        cuda_deselect();
    MPI_Barrier(comm->mpi); /* a GPU in exclusive mode must be free before another rank takes it */
}

int tenants_open(struct tenants *tenants, const struct node *node, int first, int gpus, struct status *status)
{
    const struct visible_gpus own = visible_gpus(first, gpus);
    struct visible_gpus *all = allocate_handle(status, node->ranks * sizeof *all);
    int ready = all != NULL, ordinal = 0, load;
    MPI_Allreduce(MPI_IN_PLACE, &ready, 1, MPI_INT, MPI_MIN, node->mpi);
    if (ready && all) {
        MPI_Allgather(&own, sizeof own, MPI_BYTE, all, sizeof own, MPI_BYTE, node->mpi);
        pair_gpus(all, node->ranks);
        ordinal = all[node->rank].chosen;
        MPI_Comm_split(node->mpi, first_tenant(&load, all, node->ranks, &own.identity[ordinal]), node->rank,
                       &tenants->mpi);
        MPI_Comm_rank(tenants->mpi, &tenants->rank);
        MPI_Comm_size(tenants->mpi, &tenants->count);
    }
    free(all);
    return first + ordinal;
}

void tenants_close(struct tenants *tenants)
{
    if (tenants->count)
        MPI_Comm_free(&tenants->mpi);
    *tenants = (struct tenants){0};
}

double tenants_budget(const struct tenants *tenants, struct device *device)
{
    if (tenants->count < 2)
        return cuda_free_memory(device);
    MPI_Barrier(tenants->mpi);
    double free_bytes = cuda_free_memory(device);
    MPI_Allreduce(MPI_IN_PLACE, &free_bytes, 1, MPI_DOUBLE, MPI_MIN, tenants->mpi);
    return free_bytes / tenants->count;
}

void tenants_await_turn(const struct tenants *tenants)
{
    if (tenants->rank > 0)
        MPI_Recv(NULL, 0, MPI_BYTE, tenants->rank - 1, 0, tenants->mpi, MPI_STATUS_IGNORE);
}

void tenants_pass_turn(const struct tenants *tenants)
{
    if (tenants->rank + 1 < tenants->count)
        MPI_Send(NULL, 0, MPI_BYTE, tenants->rank + 1, 0, tenants->mpi);
}
