#!/bin/bash
# The time from `runc run` to its end for a container that runs `true`, with the hook over without it.
# needs: sandbox
# builds: fill-by-mmap
#
# The container is a task's: containerd's default spec and seccomp profile. A bare one, with five mounts and no more
# confinement, is timed too. They take turns in random order, and the means of the middle 80% are compared. Without the
# hook a container gets the same limits from runc.
# The hook's CPU time is that of a cgroup of its own, and includes its keeper's. For that the runtime is called step by
# step and with a log, as containerd's shim calls it, so that the keeper watches those calls too.
set -euo pipefail

# shellcheck source=tests/harness/assert.sh
source "$ROOT/tests/harness/assert.sh"
# shellcheck source=tests/support/slots/containers.sh
source "$ROOT/tests/support/slots/containers.sh"

rounds=${1:-300}
SHAPE=pod
begin_test
setup

# A task joins its pod's network, where the default spec would make one.
default_spec() {
  background containerd containerd
  eventually ctr --connect-timeout 1s containers create --seccomp --rootfs "$BUSYBOX_ROOTFS" sample true >/dev/null
  ctr containers info sample | jq '.Spec | {mounts, process: {capabilities: .process.capabilities, noNewPrivileges: true},
    linux: (.linux | del(.cgroupsPath) | .namespaces -= [{type: "network"}])}' >"$TMP/default.json"
  stop_process $!
}

default_spec
# A copy, as on a node. The file that the linker wrote is cached in smaller pieces, and slower to map.
install -D "$BUILD/bin/slotwarden-hook" "$TMP/installed/bin/slotwarden-hook"
BUILD=$TMP/installed
bare='.linux.resources += {memory: {limit: 33554432}, cpu: {shares: 1024}}'
task="(.mounts | map(select(.type == \"bind\"))) as \$own | . * $(<"$TMP/default.json") | .mounts += \$own | $bare"

# bundle NAME JQ: its config.json is compact, as containerd writes it.
bundle() {
  local compact
  prepare "$1" true "$2"
  compact=$(jq -c . "$TMP/$1/config.json")
  echo "$compact" >"$TMP/$1/config.json"
}

bundle task "$task | del(.hooks)"
bundle task-hooked "$task"
bundle bare "$bare | del(.hooks)"
bundle bare-hooked "$bare"

# kubelet gives each container a new one.
renew_termination_file() {
  local termination
  termination=$(readlink "$TMP/$1/verdict")
  rm "$termination" && : >"$termination"
}

# run_once NAME: prints microseconds.
run_once() {
  local since
  renew_termination_file "$1"
  since=${EPOCHREALTIME/[.,]/}
  runtime run --bundle "$TMP/$1" "$GROUP-$1" </dev/null
  echo $((${EPOCHREALTIME/[.,]/} - since))
}

for ((round = 0; round < rounds; round++)); do
  for name in $(shuf -e {task,bare}{,-hooked}); do run_once "$name" >>"$TMP/$name.times"; done
done
assert_json "$(<"$TMP/task-hooked/verdict")" '.reason == "Exited" and .runTime != null'

meter() { if is_v2; then echo "/sys/fs/cgroup/$GROUP/$1-meter"; else echo "/sys/fs/cgroup/cpuacct/$GROUP/$1-meter"; fi; }

# metered NAME ACTION: a task's bundle, in which each hook is a shell that joins a cgroup and then does ACTION.
metered() {
  mkdir -p "$(meter "$1")"
  echo "echo 0 >$(meter "$1")/cgroup.procs; $2" >"$TMP/$1.sh"
  bundle "$1" "$task | .hooks[][] |= {path: \"/bin/sh\", args: ([\"sh\", \"$TMP/$1.sh\"] + .args)}"
}

run_in_steps() {
  local logged=(runtime --log "$TMP/$1/log.json" --log-format json)
  renew_termination_file "$1"
  "${logged[@]}" create --bundle "$TMP/$1" "$GROUP-$1" </dev/null
  "${logged[@]}" start "$GROUP-$1"
  until "${logged[@]}" delete "$GROUP-$1" 2>/dev/null; do :; done # refused until the container has ended
}

microseconds() {
  if is_v2; then awk 'NR == 1 { print $2 }' "$(meter "$1")/cpu.stat"; else echo $(($(<"$(meter "$1")/cpuacct.usage") / 1000)); fi
}

# The kernel charges the cgroup for part of the shell's start, so a shell that does nothing is subtracted.
metered hook "exec $BUILD/bin/\"\$@\""
metered shell exit
for ((round = 0; round < rounds / 2; round++)); do
  for name in $(shuf -e hook shell); do run_in_steps "$name"; done
done
assert_json "$(<"$TMP/hook/verdict")" '.reason == "Exited" and .runTime != null and .stopSignal == 0'
cpu=$(($(microseconds hook) - $(microseconds shell)))

typical_ms() {
  sort -n "$TMP/$1.times" | awk -v n="$rounds" 'NR > n / 10 && NR <= n * 0.9 { sum += $1; count++ } END { print sum / count / 1000 }'
}

awk -v task="$(typical_ms task)" -v task_hooked="$(typical_ms task-hooked)" -v n="$rounds" -v cpu="$cpu" \
  -v bare="$(typical_ms bare)" -v bare_hooked="$(typical_ms bare-hooked)" 'BEGIN {
  printf "a bare container  %.2f ms with the hook, %.2f ms without: %.3f\n", bare_hooked, bare, bare_hooked / bare
  printf "a task            %.2f ms with the hook, %.2f ms without (%d of each)\n", task_hooked, task, n
  printf "CPU a call        %.2f ms (mean of createRuntime, with its keeper, and poststop)\n", cpu / n / 1000
  printf "ratio %.3f\n", task_hooked / task
}'
