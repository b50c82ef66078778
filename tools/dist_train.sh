#!/usr/bin/env bash
usage="usage: $0 CONFIG PROCESSES [train.py arguments]; honours NNODES, NODE_RANK, MASTER_ADDR and PORT"
[[ ${2:-} =~ ^[1-9][0-9]*$ ]] || { echo "$usage" >&2; exit 2; }
exec "$(dirname "$0")/torchrun.sh" "$2" train.py "$1" "${@:3}"
