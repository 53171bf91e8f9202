# shellcheck shell=bash
# The body of the Slurm scripts in this folder, each of which holds one machine's settings and then sources it.
#   sbatch MACHINE.sbatch                     measures weak and strong scaling, and draws it
#   sbatch MACHINE.sbatch JOB.xml [options]   runs invert with these arguments. It saves its work ahead of the time
#                                             limit and exits 4; the same command then goes on from there.
# sbatch's own options override the #SBATCH lines, and these variables override the settings:
#   QUIVER_LATTICE    "X Y Z T" of the whole lattice, for strong scaling; it must fit on the fewest ranks
#   QUIVER_LOCAL      "X Y Z T" of one rank's part, for weak scaling
#   QUIVER_FLAGS      more options for quiver-bench, such as "--from-ranks 4 --precision single"
#   QUIVER_BACKEND    auto, cpu or cuda
#   QUIVER_TRANSPORT  auto, nccl, staged, or direct for a CUDA-aware MPI
#   QUIVER_LAUNCHER   the command that starts the ranks, such as "mpirun --bind-to none"
#   QUIVER_REQUEUE    1 puts a job that has stopped for its time limit back into the queue
#   QUIVER_BUILD      the programs' folder; by default build/ in the repository, or else the PATH
#   QUIVER_RESULTS    where the JSON and the plots go; results/JOB_ID by default
#   QUIVER_BATCH      this folder, for a script that was copied out of it
#   PYTHON            a Python with matplotlib; python3 by default
set -euo pipefail
repository=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
programs=${QUIVER_BUILD:-$repository/build}:$repository/python:$PATH
read -ra launcher <<<"$QUIVER_LAUNCHER"
machine=(--backend "${QUIVER_BACKEND:-auto}" --transport "${QUIVER_TRANSPORT:-auto}")

# In some versions of Slurm, 22.05 among them, srun does not inherit --cpus-per-task.
export SRUN_CPUS_PER_TASK=${SLURM_CPUS_PER_TASK:-1}
# Otherwise the survivors of a crash wait for it until the time limit.
export SLURM_KILL_BAD_EXIT=1
# UCX warns on standard output, where it would spoil the JSON.
export UCX_LOG_FILE=${UCX_LOG_FILE:-stderr}

path_of() { PATH=$programs type -P "$1" || echo "$1"; }

launch() {
    local command=("${launcher[@]}" "$(path_of "$1")" "${@:2}")
    echo "${command[*]}" >&2
    "${command[@]}"
}

if (($#)); then
    flags=("${machine[@]}")
    [[ " $* " == *" --verify "* ]] || flags+=(--resume)
    left=$(squeue --noheader --jobs "$SLURM_JOB_ID" --format %L | head -n 1)
    [[ $left != *:* ]] || flags+=(--time-limit "$left") # or else UNLIMITED
    status=0
    messages=$(mktemp)
    trap 'rm -f "$messages"' EXIT
    # tee must outlive a signal to the whole job, or the launcher would die of a broken pipe while the ranks save.
    { launch invert "${flags[@]}" "$@" 2>&1 >&3 | (trap '' HUP INT TERM USR1 && tee "$messages" >&2); } 3>&1 || status=$?
    if ((status == 4)) && [[ ${QUIVER_REQUEUE:-} == 1 ]] && grep -q 'stopped early for the time limit' "$messages"; then
        scontrol requeue "$SLURM_JOB_ID"
    fi
    exit "$status"
fi

results=${QUIVER_RESULTS:-results/$SLURM_JOB_ID}
mkdir -p "$results"
read -ra flags <<<"--lattice $QUIVER_LATTICE --local $QUIVER_LOCAL ${QUIVER_FLAGS:-}"
launch quiver-bench scaling "${machine[@]}" "${flags[@]}" --json >"$results/scaling.partial"
mv "$results/scaling.partial" "$results/scaling.json"

plot=("${PYTHON:-python3}" "$(path_of quiver-plot)" scaling "$results/scaling.json" -o)
if "${plot[@]}" "$results/scaling.svg"; then
    "${plot[@]}" "$results/scaling.png"
else
    echo "To draw the results where there are matplotlib and quiver-plot: ${plot[*]} scaling.svg"
fi
echo "The results are in $results"
