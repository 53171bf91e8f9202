#!/bin/bash
# Azure's ND A100 v4 and ND H100 v5 (96 cores, and eight GPUs with an InfiniBand adapter each), with its HPC image.
# See body.sh for usage. This script has not been run.
#SBATCH --job-name=quiver
#SBATCH --nodes=2
#SBATCH --ntasks-per-node=8
#SBATCH --cpus-per-task=12
#SBATCH --gpus-per-node=8
#SBATCH --exclusive
#SBATCH --mem=0
#SBATCH --time=00:30:00
#SBATCH --open-mode=append

# Build Quiver and its HDF5 with this MPI too.
# shellcheck disable=SC1091 # the image's own
. /etc/profile.d/modules.sh
module load mpi/hpcx || exit
# Fail if UCX does not start, rather than measure TCP.
export OMPI_MCA_pml=ucx
# Strictly ordered PCIe writes slow down GPUDirect RDMA.
export UCX_IB_PCI_RELAXED_ORDERING=on
# UCX before 1.12.1 may take the memory of a static CUDA runtime for the host's.
export UCX_MEMTYPE_CACHE=${UCX_MEMTYPE_CACHE:-n}

: "${QUIVER_LAUNCHER:=srun --mpi=pmix --cpu-bind=cores --distribution=block:block}"
: "${QUIVER_BACKEND:=cuda}"
: "${QUIVER_TRANSPORT:=direct}"
: "${QUIVER_LATTICE:=24 24 24 128}"
: "${QUIVER_LOCAL:=32 32 32 32}"

# sbatch runs a copy of this file, so only Slurm knows its folder.
: "${QUIVER_BATCH:=$(scontrol show job "$SLURM_JOB_ID" | sed -n 's|^ *Command=\(.*\)/[^/]*\.sbatch.*|\1|p')}"
# shellcheck source=inputs/batch/body.sh
. "${QUIVER_BATCH:?set it to the folder of body.sh}/body.sh"
