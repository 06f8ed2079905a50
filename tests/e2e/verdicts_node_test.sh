# shellcheck shell=bash disable=SC2016
# The rows of the verdict table that need the node to themselves: they fill it, set its policy or stop its agent.

exclusive
time_limit 420
long test_100_deaths_in_the_first_milliseconds_are_100_holds

# shellcheck source=tests/support/slots/jobs.sh
source "$ROOT/tests/support/slots/jobs.sh"

test_100_deaths_in_the_first_milliseconds_are_100_holds() {
  submit job "$DIES_AT_ONCE" "{memory: \"$SLOT\", cpus: \"10m\", count: 100, maxRunning: 25}"
  SLOTWARDEN_PATIENCE=360 await_memory_hold job 0-99
}

# use_policy SPEC: applies a SlotPolicy for this test, and waits until the hook has it.
use_policy() {
  defer eventually not grep -q "$NAMESPACE" /run/slotwarden/policy.json
  defer kubectl delete slotpolicy "$NAMESPACE"
  jq -n "{apiVersion: \"slotwarden.dev/v1alpha1\", kind: \"SlotPolicy\", metadata: {name: \"$NAMESPACE\"}, spec: $1}" |
    kubectl apply -f -
  eventually grep -q "$NAMESPACE" /run/slotwarden/policy.json
}

test_forks_past_the_policys_limit_hold_a_task_only_if_it_fails() {
  use_policy '{maxProcesses: 24}'
  submit fails "$FORKS_200"
  submit copes "($FORKS_200); exit 0"
  await_job fails '.status.holds[0] | .reason == "ProcessLimitExceeded" and .code == 34 and (.message | contains("24"))'
  await_phase copes Completed
}

test_the_policy_binds_plain_pods_and_jobs_whatever_they_annotate() {
  local pod
  use_policy '{slots: [{name: "only", cpus: "100m", memory: "48Mi"}], maxProcesses: 77, rlimits: {nofile: 333}}'
  pod=$(jq -n --arg script 'ulimit -n; cd /sys/fs/cgroup; cat pids.max pids/pids.max memory.max memory/memory.limit_in_bytes 2>&-; true' '{
    metadata: {labels: {plain: "yes"}, annotations: {"slotwarden.dev/memory": "1Gi"}},
    spec: {runtimeClassName: "slotwarden", restartPolicy: "Never",
           containers: [{name: "main", image: "localhost/busybox:test", command: ["sh", "-c", $script]}]}}')
  jq '. * {apiVersion: "v1", kind: "Pod", metadata: {name: "plain"}}' <<<"$pod" | kubectl apply -f -
  jq '{apiVersion: "batch/v1", kind: "Job", metadata: {name: "plain"}, spec: {template: del(.metadata.annotations)}}' <<<"$pod" |
    kubectl apply -f -
  await pod/plain '.status.phase == "Succeeded"'
  await job/plain '.status.succeeded == 1'
  prints $'333\n77\n50331648' kubectl logs pod/plain
  prints $'333\n77\n50331648' kubectl logs job/plain
}

test_under_cap_a_task_and_its_helpers_share_one_quota() {
  local quota
  use_policy '{cpu: "Cap"}'
  submit job 'sleep 900' '{cpus: "200m", template: .template} | .template.spec.containers += [.template.spec.containers[0] + {name: "helper"}]'
  eventually is_running job
  quota=$(control_file "$(task_record job | sed -n 1p)" cpu/cpu.cfs_quota_us cpu.max)
  eventually grep -Eq '^20000( |$)' "${quota%/*}/../${quota##*/}"
}

is_running() { object_is "$(pod_of "$1")" '.status.phase == "Running"'; }

# start_paused NAME SCRIPT: a running task that goes on to SCRIPT when the test calls `resume`.
start_paused() {
  submit "$1" "until [ -e /dev/shm/go ]; do sleep 0.2; done; $2" "{memory: \"$SLOT\"}"
  eventually is_running "$1"
}

resume() { kubectl exec "$(pod_of "$1")" -- touch /dev/shm/go || true; } # the kill may take this process too

signal_agent() { kill "-$1" "$(pgrep -f '^[^ ]*slotwarden-agent run')"; }

test_with_the_agent_down_a_task_is_still_limited_and_judged_rightly() {
  start_paused job "$GRANDCHILD_THEN_SLEEP"
  defer signal_agent CONT
  signal_agent STOP
  resume job
  await_memory_hold job 0
}

test_with_its_keeper_gone_the_agent_goes_on_measuring() {
  local record
  start_paused job "$(hold_memory 20)"
  record=$(task_record job)
  kill -KILL "$(keeper_of "$record")"
  resume job
  eventually jq -e '.peak.anonymous | test("^2[0-9]{4}Ki$|^2[0-9]Mi$")' "${record/slots/evidence}"
}

test_with_its_keeper_gone_the_agent_kills_the_tree_and_notes_why() {
  start_paused job "$GRANDCHILD_THEN_SLEEP"
  kill -KILL "$(keeper_of "$(task_record job)")"
  resume job
  await_memory_hold job 0
}
