#!/bin/bash
# Xeon Phi (Knights Landing: 64 or more cores of four threads), for a build --without-cuda. See body.sh for usage.
# This script has not been run.
#SBATCH --job-name=quiver
#SBATCH --nodes=4
#SBATCH --ntasks-per-node=4
#SBATCH --cpus-per-task=64
#SBATCH --constraint=quad&cache
#SBATCH --exclusive
#SBATCH --time=00:30:00
#SBATCH --open-mode=append

# Four ranks share a node because one slow core cannot keep the network busy. The constraint makes the MCDRAM a
# cache; on nodes in flat mode, change it, and end the launcher with "numactl --preferred=1".
: "${QUIVER_LAUNCHER:=srun --cpu-bind=cores --distribution=block:block}"
: "${QUIVER_BACKEND:=cpu}"
# Small enough for the 16 GB of MCDRAM.
: "${QUIVER_LATTICE:=24 24 24 64}"
: "${QUIVER_LOCAL:=16 16 16 32}"

# sbatch runs a copy of this file, so only Slurm knows its folder.
: "${QUIVER_BATCH:=$(scontrol show job "$SLURM_JOB_ID" | sed -n 's|^ *Command=\(.*\)/[^/]*\.sbatch.*|\1|p')}"
# shellcheck source=inputs/batch/body.sh
. "${QUIVER_BATCH:?set it to the folder of body.sh}/body.sh"
