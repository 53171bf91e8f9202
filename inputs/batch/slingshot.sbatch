#!/bin/bash
# An HPE Cray EX with Slingshot 11, and nodes like Perlmutter's: 64 cores of two threads, four A100s and four
# adapters. Add your site's --account and --constraint. See body.sh for usage. This script has not been run.
#SBATCH --job-name=quiver
#SBATCH --nodes=4
#SBATCH --ntasks-per-node=4
#SBATCH --cpus-per-task=32
#SBATCH --gpus-per-node=4
#SBATCH --exclusive
#SBATCH --time=00:30:00
#SBATCH --open-mode=append

# This needs Cray's GPU transport library: configure with CC=cc, and with craype-accel-nvidia80 loaded.
export MPICH_GPU_SUPPORT_ENABLED=${MPICH_GPU_SUPPORT_ENABLED:-1}
# Each rank fills one NUMA domain, and takes the adapter nearest to it.
export MPICH_OFI_NIC_POLICY=${MPICH_OFI_NIC_POLICY:-NUMA}

# Peer-to-peer copies need every rank to see all the GPUs of its node.
: "${QUIVER_LAUNCHER:=srun --cpu-bind=cores --gpu-bind=none}"
: "${QUIVER_BACKEND:=cuda}"
: "${QUIVER_LATTICE:=24 24 24 128}"
: "${QUIVER_LOCAL:=32 32 32 32}"

# sbatch runs a copy of this file, so only Slurm knows its folder.
: "${QUIVER_BATCH:=$(scontrol show job "$SLURM_JOB_ID" | sed -n 's|^ *Command=\(.*\)/[^/]*\.sbatch.*|\1|p')}"
# shellcheck source=inputs/batch/body.sh
. "${QUIVER_BATCH:?set it to the folder of body.sh}/body.sh"
