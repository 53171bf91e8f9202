#!/bin/bash
# A cluster with four NVIDIA GPUs to a node, and an MPI that srun starts through PMIx. See body.sh for usage.
# This script has run on one CPU node only (tests/run-slurm, with --gres=none), and never on GPUs.
#SBATCH --job-name=quiver
#SBATCH --nodes=4
#SBATCH --ntasks-per-node=4
#SBATCH --cpus-per-task=8
#SBATCH --gres=gpu:4
#SBATCH --exclusive
#SBATCH --mem=0
#SBATCH --time=00:30:00
#SBATCH --open-mode=append

# GPUs are requested by the node, not by the task: ranks that cannot see each other's GPUs may lose peer-to-peer
# copies. Quiver pairs each rank with the nearest.
: "${QUIVER_LAUNCHER:=srun --mpi=pmix --cpu-bind=cores}"
: "${QUIVER_LATTICE:=24 24 24 128}"
: "${QUIVER_LOCAL:=24 24 24 32}"

# sbatch runs a copy of this file, so only Slurm knows its folder.
: "${QUIVER_BATCH:=$(scontrol show job "$SLURM_JOB_ID" | sed -n 's|^ *Command=\(.*\)/[^/]*\.sbatch.*|\1|p')}"
# shellcheck source=inputs/batch/body.sh
. "${QUIVER_BATCH:?set it to the folder of body.sh}/body.sh"
