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

# metered NAME ACTION: the microseconds of CPU that $rounds calls take, when each is a shell that joins a cgroup and then
# does ACTION. The kernel charges that cgroup for part of the shell's start, so a shell that does nothing is subtracted.
metered() {
  local meter=/sys/fs/cgroup/$GROUP/$1-meter
  is_v2 || meter=/sys/fs/cgroup/cpuacct/$GROUP/$1-meter
  mkdir -p "$meter"
  echo "echo 0 >$meter/cgroup.procs; $2" >"$TMP/$1.sh"
  prepare "$1" true "$limits | .hooks[][] |= {path: \"/bin/sh\", args: ([\"sh\", \"$TMP/$1.sh\"] + .args)}"
  for ((round = 0; round < rounds / 2; round++)); do run_once "$1" >/dev/null; done
  if is_v2; then awk 'NR == 1 { print $2 }' "$meter/cpu.stat"; else echo $(($(<"$meter/cpuacct.usage") / 1000)); fi
}

cpu=$(($(metered hook "exec $BUILD/bin/\"\$@\"") - $(metered shell exit)))

awk -v plain="$(median "$TMP/plain.times")" -v hooked="$(median "$TMP/hooked.times")" -v n="$rounds" -v cpu="$cpu" 'BEGIN {
  printf "without the hook  %.2f ms a container (median of %d)\n", plain / 1000, n
  printf "with the hook     %.2f ms\n", hooked / 1000
  printf "CPU a call        %.2f ms (mean of createRuntime, with its keeper, and poststop)\n", cpu / n / 1000
  printf "ratio %.3f\n", hooked / plain
}'
