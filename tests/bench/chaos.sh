# shellcheck shell=bash
# Right verdicts over tasks, on three real nodes through faults. Arguments: [SEED [TASKS [FAULTS]]], the last two being
# the least that it runs. The records and the servers' logs stay in chaos/ in the build folder.
# needs: nodes
# shellcheck source=tests/support/bench.sh
source "$ROOT/tests/support/bench.sh"
# shellcheck source=tests/support/chaos/run.sh
source "$ROOT/tests/support/chaos/run.sh"

run_chaos "${1:-1}" "${2:-2000}" "${3:-100}" "$BUILD/chaos"
harness_diagnostics=() # the ratio is the last line, whatever it is
audit "$BUILD/chaos" || exit 1
