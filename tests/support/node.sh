# shellcheck shell=bash
# For tests of the node's memory and of its agent, under `hack/cluster run`. Sizes are whole MiB.

# Prints a size from the node's report, such as .memory.headroom.
report_mib() {
  local quantity
  quantity=$(field "nodereport/$NODE" ".status$1")
  echo $(($(numfmt --from=auto -- "$quantity") / 1048576))
}

report_mib_between() { assert_between "$(report_mib "$1")" "$2" "$3" "$1"; }
report_is() { object_is "nodereport/$NODE" ".status | $1"; }
await_report() { eventually report_is "$1"; }

# node_policy SPEC: applies a SlotPolicy for the length of the test. SPEC is jq.
node_policy() {
  jq -n --arg name "$NAMESPACE" '{apiVersion: "slotwarden.dev/v1alpha1", kind: "SlotPolicy",
    metadata: {name: $name}, spec: ('"$1"')}' | apply_owned
  await_report ".policy == \"$NAMESPACE\""
}

# For `setup`: the test before may have left the node closed, or slots in its report.
await_empty_node() { await_report '.hook.ready and .policy == "" and .slots == [] and (.pressure.high | not)'; }

# holding MIB: prints a script that touches that much memory and keeps it.
holding() { echo "dd if=/dev/zero bs=${1}M count=1 2>/dev/null | sleep 3600"; }

# occupy NAME MIB: a process outside Kubernetes holds that much until `vacate NAME` or the end of the test.
occupy() {
  assert_between "$(report_mib .memory.total)" 1 4096 "the node's memory, which must be a small part of the machine's,"
  hold_memory "$@"
}

# The same without that check, which needs the API server.
hold_memory() {
  mkfifo "$TMP/$1.pipe"
  dd if=/dev/zero bs="${2}M" count=1 iflag=fullblock 1<>"$TMP/$1.pipe" &
  echo $! >"$TMP/$1.pid"
  defer stop_process $!
  head -c 1 "$TMP/$1.pipe" >/dev/null # dd writes once its buffer is full, and then blocks
}

vacate() { kill "$(<"$TMP/$1.pid")"; }
still_occupies() { kill -0 "$(<"$TMP/$1.pid")"; }

# From now on, each change of a task's pod is a line of `pod_history`.
record_pods() {
  background pods kubectl get pods -l slotwarden.dev/job --watch --output-watch-events -o json
}

# pod_history JQ: its input is a list of {job, task, attempt, name, live, message}, in order of time.
pod_history() {
  # The last event may be half written.
  { jq -c '(.type != "DELETED") as $exists | .object | (.metadata.labels | with_entries(.key |= ltrimstr("slotwarden.dev/"))) +
      {name: .metadata.name, live: ($exists and (.status.phase | IN("Succeeded", "Failed") | not)),
       message: (.status.containerStatuses[0]?.state.terminated.message // "")}' "$TMP/pods.log" || true; } | jq -sr "$1"
}

attempts_of() { pod_history "map(select(.job == \"$1\").name) | unique | length"; }

agent_pod() { kubectl -n slotwarden get pods -o name | grep slotwarden-agent; }

agent_pid() {
  local id
  id=$(kubectl -n slotwarden get "$(agent_pod)" -o jsonpath='{.status.containerStatuses[0].containerID}')
  ctr -n k8s.io tasks ls | awk -v id="${id#*//}" '$1 == id && $3 == "RUNNING" { print $2; found = 1 } END { exit !found }'
}

agent_metrics() {
  curl -fsS --noproxy '*' "http://$(kubectl -n slotwarden get "$(agent_pod)" -o jsonpath='{.status.podIP}'):8080/metrics"
}

agent_metric() { agent_metrics | awk -v name="$1" '$1 == name { print $2 }'; }

# Fresher than the report, which lets small changes wait.
agent_mib() { agent_metric "slotwarden_node_$1_bytes" | awk '{ printf "%d\n", $1 / 1048576 }'; }
promised_is_under() { assert_between "$(agent_mib memory_promised)" 1 "$1" "MiB promised"; }

stop_agent() {
  defer start_agent
  kubectl -n slotwarden patch daemonset slotwarden-agent -p '{"spec": {"template": {"spec": {"nodeSelector": {"stopped": "yes"}}}}}'
  eventually not agent_pod
}

start_agent() {
  kubectl -n slotwarden patch daemonset slotwarden-agent -p '{"spec": {"template": {"spec": {"nodeSelector": {"stopped": null}}}}}'
  await_report .hook.ready
}

# Prints the id of a job's only running container, which names its record and its cgroup.
container_of() { job_pods "$1" | jq -er '.[].status.containerStatuses[0]? | select(.state.running).containerID[13:]'; }

# Waits for that, as the job counts a task as running from the moment it is matched.
await_container() { eventually container_of "$1"; }

# cgroup_file JOB NAME...: prints the first of these control files that the job's container has.
cgroup_file() {
  local id name
  id=$(container_of "$1")
  for name in "${@:2}"; do
    find /sys/fs/cgroup -path "*$id*" -name "$name" -print -quit 2>/dev/null | grep . && return
  done
}
