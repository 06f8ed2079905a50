#!/bin/bash
# The time from `runc run` to its end for a container that runs `true`, with the hook over without it.
# needs: sandbox
# builds: fill-by-mmap
#
# The two alternate, so that a busy machine slows both alike, and the medians are compared. The container without the
# hook gets the same limits from runc. The hook's CPU time is that of a cgroup of its own, and includes its keeper's.
set -euo pipefail

# shellcheck source=tests/harness/assert.sh
source "$ROOT/tests/harness/assert.sh"
# shellcheck source=tests/support/slots/containers.sh
source "$ROOT/tests/support/slots/containers.sh"

rounds=${1:-200}
SHAPE=pod
begin_test
setup

limits='.linux.resources = {memory: {limit: 33554432}, cpu: {shares: 1024}}'
prepare hooked true "$limits"
prepare plain true "$limits | del(.hooks)"

# run_once NAME: prints microseconds.
run_once() {
  local since=${EPOCHREALTIME/[.,]/}
  runtime run --bundle "$TMP/$1" "$GROUP-$1" </dev/null
  echo $((${EPOCHREALTIME/[.,]/} - since))
}

median() { sort -n "$1" | awk '{ all[NR] = $1 } END { print all[int((NR + 1) / 2)] }'; }

for ((round = 0; round < rounds; round++)); do
  run_once plain >>"$TMP/plain.times"
  run_once hooked >>"$TMP/hooked.times"
done
assert_json "$(<"$TMP/hooked/verdict")" '.reason == "Exited" and .runTime != null'

# For the CPU time, each call is made by a shell that joins the meter and then becomes the hook.
meter=/sys/fs/cgroup/$GROUP/meter
is_v2 || meter=/sys/fs/cgroup/cpuacct/$GROUP/meter
mkdir -p "$meter"
echo "echo 0 >$meter/cgroup.procs; exec $BUILD/bin/\"\$@\"" >"$TMP/metered.sh"
prepare metered true "$limits | .hooks[][] |= {path: \"/bin/sh\", args: ([\"sh\", \"$TMP/metered.sh\"] + .args)}"
for ((round = 0; round < rounds / 2; round++)); do run_once metered >/dev/null; done
if is_v2; then cpu=$(awk 'NR == 1 { print $2 }' "$meter/cpu.stat"); else cpu=$(($(<"$meter/cpuacct.usage") / 1000)); fi

awk -v plain="$(median "$TMP/plain.times")" -v hooked="$(median "$TMP/hooked.times")" -v n="$rounds" -v cpu="$cpu" 'BEGIN {
  printf "without the hook  %.2f ms a container (median of %d)\n", plain / 1000, n
  printf "with the hook     %.2f ms\n", hooked / 1000
  printf "CPU a call        %.2f ms (mean of createRuntime, with its keeper, and poststop)\n", cpu / n / 1000
  printf "ratio %.3f\n", hooked / plain
}'
