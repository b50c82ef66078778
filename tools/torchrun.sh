#!/usr/bin/env bash
# Usage: torchrun.sh PROCESSES SCRIPT [ARGUMENTS...]. What dist_train.sh and dist_test.sh share.
set -euo pipefail
tools=$(dirname "$0")
processes=$1 script=$2
shift 2

python=python3
if [[ -z ${VIRTUAL_ENV:-} && -x $tools/../.venv/bin/python ]]; then python=$tools/../.venv/bin/python; fi
# torchrun would give each process one thread, however many cores there are.
threads=$(($(getconf _NPROCESSORS_ONLN) / processes))
export OMP_NUM_THREADS=${OMP_NUM_THREADS:-$((threads > 1 ? threads : 1))}

exec "${PYTHON:-$python}" -m torch.distributed.run \
    --nnodes="${NNODES:-1}" --node-rank="${NODE_RANK:-0}" \
    --master-addr="${MASTER_ADDR:-127.0.0.1}" --master-port="${PORT:-29500}" \
    --nproc-per-node="$processes" -- "$tools/$script" "$@" --launcher pytorch
