#!/bin/bash
# All that Slotwarden runs on a node with 50 live slots, against kubelet: CPU time over one minute, and memory.
# That is the agent, the programs that it starts, and each slot's keeper. The ratio is of CPU time.
# needs: chart
set -Eeuo pipefail
# shellcheck source=tests/harness/assert.sh
source "$ROOT/tests/harness/assert.sh"
# shellcheck source=tests/harness/cluster.sh
source "$ROOT/tests/harness/cluster.sh"
# shellcheck source=tests/support/node.sh
source "$ROOT/tests/support/node.sh"

readonly SLOTS=50 WINDOW=60

# cpu_ns PID...: the scheduler's count for all their threads. Clock ticks are too coarse for the agent.
cpu_ns() {
  local pid
  for pid; do cat "/proc/$pid"/task/*/schedstat; done | awk '{ sum += $1 } END { printf "%.0f\n", sum }'
}

# Ticks of the children that a process has waited for, such as the hook's self-test.
children_ns() { awk -v tick="$(getconf CLK_TCK)" '{ printf "%.0f\n", ($16 + $17) * 1e9 / tick }' "/proc/$1/stat"; }

# memory_kib FIELD PID...
memory_kib() {
  local pid
  for pid in "${@:2}"; do cat "/proc/$pid/smaps_rollup"; done | awk -v field="$1:" '$1 == field { sum += $2 } END { print sum }'
}

readings() {
  echo $(($(cpu_ns "$agent") + $(children_ns "$agent"))) "$(cpu_ns "$kubelet")" "$(cpu_ns "${keepers[@]}")"
}

all_running() { assert_eq "$(job_pods idle | jq 'map(select(.status.phase == "Running")) | length')" $SLOTS; }

begin_test
enter_fresh_namespace
submit idle "$(holding 4)" "{count: $SLOTS, cpus: \"10m\", memory: \"24Mi\"}" >/dev/null
eventually -t 300 all_running
await_report ".slots | length == $SLOTS"
sleep 15 # kubelet is still busy with the starts

agent=$(agent_pid) kubelet=$(node-service pid kubelet)
mapfile -t keepers < <(pgrep -x slotwarden-keep)
assert_eq ${#keepers[@]} $SLOTS keepers
before=$(readings)
sleep $WINDOW
after=$(readings)
all_running

# The keepers share one program's pages, which their resident sizes would count 50 times.
awk -v window=$WINDOW -v slots=$SLOTS -v agent="$(memory_kib Rss "$agent")" -v kubelet="$(memory_kib Rss "$kubelet")" \
  -v keepers="$(memory_kib Pss "${keepers[@]}")" '
  function row(name, ns, kib, kind) {
    printf "%-11s %7.2f ms of CPU a second %7.1f MiB %s\n", name, ns / 1e6 / window, kib / 1024, kind
  }
  {
    agent_ns = $4 - $1; kubelet_ns = $5 - $2; keepers_ns = $6 - $3
    row("agent", agent_ns, agent, "resident")
    row(slots " keepers", keepers_ns, keepers, "proportional")
    row("together", agent_ns + keepers_ns, agent + keepers, "in all")
    row("kubelet", kubelet_ns, kubelet, "resident")
    printf "ratio %.3f\n", (agent_ns + keepers_ns) / kubelet_ns
  }' <<<"$before $after"
