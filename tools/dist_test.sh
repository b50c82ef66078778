#!/usr/bin/env bash
usage="usage: $0 CONFIG CHECKPOINT PROCESSES [test.py arguments]; honours NNODES, NODE_RANK, MASTER_ADDR and PORT"
[[ ${3:-} =~ ^[1-9][0-9]*$ ]] || { echo "$usage" >&2; exit 2; }
exec "$(dirname "$0")/torchrun.sh" "$3" test.py "$1" "$2" "${@:4}"
