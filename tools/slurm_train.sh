#!/usr/bin/env bash
usage="usage: $0 PARTITION JOB_NAME CONFIG [train.py arguments]; honours GPUS, GPUS_PER_NODE, CPUS_PER_TASK, PORT and SRUN_ARGS"
[[ $# -ge 3 ]] || { echo "$usage" >&2; exit 2; }
set -euo pipefail
gpus=${GPUS:-8}
per_node=${GPUS_PER_NODE:-$((gpus < 8 ? gpus : 8))}
read -ra extra <<<"${SRUN_ARGS:-}"
export MASTER_PORT=${PORT:-29500}

# Only a task knows which nodes the job was given; the first of them hosts the rendezvous.
task='export MASTER_ADDR=${MASTER_ADDR:-$(scontrol show hostnames "$SLURM_NODELIST" | head -n 1)}; exec "$@"'
exec srun --partition="$1" --job-name="$2" --ntasks="$gpus" --ntasks-per-node="$per_node" --gres="gpu:$per_node" \
    --cpus-per-task="${CPUS_PER_TASK:-8}" --kill-on-bad-exit=1 "${extra[@]}" \
    bash -c "$task" task "${PYTHON:-python3}" -u "$(dirname "$0")/train.py" "${@:3}" --launcher slurm
