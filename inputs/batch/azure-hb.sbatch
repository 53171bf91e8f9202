#!/bin/bash
# Azure's HB120rs_v3 (120 EPYC cores, InfiniBand), with its HPC image. See body.sh for usage.
# This script has not been run.
#SBATCH --job-name=quiver
#SBATCH --nodes=4
#SBATCH --ntasks-per-node=4
#SBATCH --cpus-per-task=30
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

# One rank to each of the four NUMA domains. For another size, set the two counts above from `lscpu`.
: "${QUIVER_LAUNCHER:=srun --mpi=pmix --cpu-bind=cores --distribution=block:block}"
: "${QUIVER_BACKEND:=cpu}"
: "${QUIVER_LATTICE:=24 24 24 128}"
: "${QUIVER_LOCAL:=24 24 24 32}"

# sbatch runs a copy of this file, so only Slurm knows its folder.
: "${QUIVER_BATCH:=$(scontrol show job "$SLURM_JOB_ID" | sed -n 's|^ *Command=\(.*\)/[^/]*\.sbatch.*|\1|p')}"
# shellcheck source=inputs/batch/body.sh
. "${QUIVER_BATCH:?set it to the folder of body.sh}/body.sh"
