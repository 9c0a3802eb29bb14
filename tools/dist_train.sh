#!/usr/bin/env bash
# Usage: tools/dist_train.sh CONFIG N [options of `uvkit train`]
# Trains in N processes on this machine: one for each GPU, or on the CPU if there is none.
set -euo pipefail
exec python -m torch.distributed.run --rdzv-backend c10d --rdzv-endpoint 127.0.0.1:0 --local-addr 127.0.0.1 \
    --nproc-per-node "$2" -m uvkit train "$1" --launcher pytorch "${@:3}"
