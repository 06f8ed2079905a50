# shellcheck shell=bash disable=SC2016,SC2034 # the tasks expand their scripts, and the tests use the variables
# The work that an upgrade finds: a release, installed on the local cluster, with a job in every state.
#
#   Job         Is left                                               Goes on when
#   done        completed, which gives alice past use in physics
#   failed      failed, after one retry
#   probe       completed, after sim-0 turned some of its tasks away
#   succeeds    running two tasks, which exit 0                       task N: `open_gate N`
#   overflows   running two tasks, which outgrow the slot and exit 0  task N: `open_gate N`
#   queued      running one task, with two idle behind maxRunning     `open_gate 1`
#   grown       one task done and one running, both at twice the size `open_gate 1`
#   held        held for memory                                       `release_the_rest`
#   paused      held by its user, after it had grown                  `release_the_rest`
#   idle        idle, as no node has its label                        `release_the_rest`
#   dependent   waiting for succeeds, and no longer for done          succeeds completes
#   parked      idle, as it wants sim-0, which is backed off          the back-off ends
#
# $RELEASE is a folder from `hack/released build`.

source "$ROOT/tests/support/operator.sh"
source "$ROOT/tests/support/node.sh"

# On the node, and in every task. It has the gates, and a line in `starts` for each start of a task.
SHARED=/var/lib/upgrade

released_slot() { "$RELEASE/kubectl-slot" "$@"; }
open_gate() { touch "$SHARED/gate-$1"; }

# The jobs outlive each test and its namespace, so they have their own, and a kubeconfig that names it.
use_batch_namespace() {
  kubectl config view --raw >"$TMP/batch.conf"
  export KUBECONFIG=$TMP/batch.conf
  kubectl config set-context --current --namespace batch >/dev/null
  kubectl apply --server-side -f - >/dev/null <<<'{"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "batch"}}
    {"apiVersion": "v1", "kind": "ServiceAccount", "metadata": {"name": "default"}}'
}

# load_image_as ARCHIVE TAG: a release and the working tree may have the same version, and so the same tag.
load_image_as() {
  load-image "$1"
  ctr --namespace k8s.io images tag --force "$(tar -xOf "$1" manifest.json | jq -r '.[0].RepoTags[0]')" "localhost/slotwarden:$2"
}

install_release() {
  # Simulated nodes send no heartbeats.
  node-service restart kube-controller-manager --node-monitor-grace-period 1h
  load_image_as "$RELEASE/image.tar" released
  helm install slotwarden "$RELEASE/chart" --namespace slotwarden --create-namespace --set image.tag=released --wait
  eventually -t 180 report_is .hook.ready
}

# stop_operator, then resume_operator: the next leader knows only what is stored.
stop_operator() {
  kubectl -n slotwarden scale deployment slotwarden-operator --replicas 0
  eventually prints '' kubectl -n slotwarden get pods -l app.kubernetes.io/component=operator -o name
}

resume_operator() {
  kubectl -n slotwarden scale deployment slotwarden-operator --replicas 2
  kubectl -n slotwarden rollout status deployment slotwarden-operator --timeout 180s
}

# move_backoff SECONDS: sim-0's back-off is to end that long from now. An operator reads this only as it starts.
move_backoff() {
  kubectl patch nodereport sim-0 --subresource status --type merge \
    -p "$(jq -n "{status: {backoff: {until: (now + $1 | todate)}}}")"
}

# provoke_backoff JOB PREFIX: registers two nodes, of which the first turns every pod away, and has it backed off.
# $STANDIN is the process that plays them.
provoke_backoff() {
  start_nodes --prefix "$2" --nodes 2 --rejecting "${2}0"
  STANDIN=$!
  kubectl label node "${2}0" "${2}1" "pool=$1"
  play "$1" '{run: "50ms"}' "{count: 12, template: {spec: {nodeSelector: {pool: \"$1\"}}}}"
  await "nodereport/${2}0" '.status.backoff != null'
}

# submit_task NAME SCRIPT [SPEC]: for the real node. The annotation is for when the stand-in plays that node.
submit_task() {
  submit "$1" "echo $1 \$SLOT_TASK_INDEX \$((SLOT_MEMORY_BYTES >> 20))Mi >>$SHARED/starts; $2" "{template: {
    metadata: {annotations: {\"standin/run\": \"50ms\"}},
    spec: (.template.spec | .nodeSelector = {\"kubernetes.io/hostname\": \"$NODE\"} |
      .volumes = [{name: \"shared\", hostPath: {path: \"$SHARED\"}}] |
      .containers[0].volumeMounts = [{name: \"shared\", mountPath: \"$SHARED\"}])}} * ${3:-"{}"}"
}

wait_at_gate() { echo "until [ -e $SHARED/gate-$1 ]; do sleep 1; done"; }
NEEDS_100MI='dd if=/dev/zero of=/dev/null bs=100M count=1'

# The first back-off lasts a minute, which no upgrade on a busy machine can be trusted to fit in. So it is prolonged.
leave_backed_off_node() {
  provoke_backoff probe sim-
  metric_series operator >"$TMP/metrics-at-backoff"
  stop_operator
  move_backoff 1920
  resume_operator
  await_phase probe Completed
  kubectl delete pods -l slotwarden.dev/job=probe
  # The node is mended, so only the back-off keeps tasks away.
  stop_process "$STANDIN"
  start_nodes --nodes 2
  echo $! >"$TMP/standin.pid"
  play parked '{run: "50ms"}' '{template: {spec: {nodeSelector: {"kubernetes.io/hostname": "sim-0"}}}}'
}

leave_rules() {
  kubectl apply -f - <<EOT
apiVersion: slotwarden.dev/v1alpha1
kind: SlotPolicy
metadata: {name: site}
spec:
  nodeSelector: {matchLabels: {kubernetes.io/hostname: $NODE}}
  memoryReserve: 128Mi
  maxProcesses: 512
  maxRuntime: 72h
  rlimits: {nofile: 4096, stack: unlimited}
---
apiVersion: slotwarden.dev/v1alpha1
kind: QuotaGroup
metadata: {name: physics}
spec:
  quota: {cpus: 1, memory: 1Gi}
  acceptSurplus: true
  namespaces: [batch]
  weights: {batch/alice: 3}
EOT
  await_report '.policy == "site"'
}

leave_jobs() {
  local grows='retry: {memory: {factor: 2, max: "512Mi"}}'
  submit_task 'done' 'sleep 2' '{items: ["a", "b"], group: "physics", user: "alice"}'
  submit_task failed 'exit 3' '{retry: {failures: 1}}'
  submit_task succeeds "$(wait_at_gate '$SLOT_TASK_INDEX')" '{count: 2, group: "physics", user: "bob", maxRuntime: "2h"}'
  submit_task overflows "$(wait_at_gate '$SLOT_TASK_INDEX'); $NEEDS_100MI; exit 0" '{count: 2}'
  submit_task queued "$(wait_at_gate 1)" '{count: 3, maxRunning: 1, priority: 5}'
  submit_task grown "$NEEDS_100MI || exit; [ \$SLOT_TASK_INDEX = 0 ] || $(wait_at_gate 1)" "{count: 2, $grows}"
  submit_task held "$NEEDS_100MI; exit 0"
  submit_task paused "$NEEDS_100MI || exit; touch $SHARED/paused-has-grown; $(wait_at_gate 1)" "{$grows}"
  submit_task idle true '{template: {spec: {nodeSelector: {opened: "later"}}}}'
  submit_task dependent true '{after: ["done", "succeeds"]}'
  eventually -t 180 test -e $SHARED/paused-has-grown
  released_slot hold paused
}

jobs_have_settled() {
  assert_json "$(kubectl get slotjobs -o json)" '.items | map({(.metadata.name): .status}) | add |
    .done.phase == "Completed" and .failed.phase == "Failed" and .probe.requeued > 0 and
    .succeeds.running == 2 and .overflows.running == 2 and .queued.running == 1 and .queued.waiting != null and
    .grown.grown != null and .grown.retries[0].memory == "128Mi" and .held.holds[0].code == 34 and
    .paused.phase == "Held" and .paused.running == 0 and .paused.retries[0].memory == "128Mi" and
    .idle.waiting != null and .parked.waiting != null and .dependent.afterCompleted == ["done"]'
  assert_json "$(kubectl get pods -o json)" \
    '[.items[] | select(.metadata.finalizers).status.phase] | length == 6 and unique == ["Running"]'
  report_is '.slots | length == 6'
  object_is quotagroup/physics '.status.submitters | map([.user, .running, .idle]) | sort == [["alice", 0, 0], ["bob", 2, 0]]'
  object_is quotagroup/default '.status.use.cpus == "200m"'
}

# disturb_weight VALUE: changes a setting of a running task behind Slotwarden's back, and waits for the repair.
disturb_weight() {
  echo "$1" >"$(cgroup_file queued cpu.shares cpu.weight)"
  await_report "any(.slots[].drift[]?; .actual == \"$1\" and .repaired)"
}

leave_work() {
  mkdir -p $SHARED
  leave_backed_off_node
  leave_rules
  leave_jobs
  eventually -t 180 jobs_have_settled
  disturb_weight 77
}

# release_the_rest PLUGIN
release_the_rest() {
  "$1" release held --memory 256Mi
  "$1" release paused
  kubectl label node "$NODE" opened=later
}

# Once both gates are open and the rest is released.
await_every_end() {
  local job
  for job in succeeds queued grown held paused idle dependent; do
    await_job $job '.status | .phase == "Completed" and .failed == 0'
  done
  await_job overflows '.status.holds | map([.tasks, .reason, .code, .subcode]) == [["0-1", "MemoryLimitExceeded", 34, 102]]'
  # An exit code of 0 would complete the job even if the hook had left no verdict, with the task's use in it.
  assert_json "$(job_pods succeeds)" \
    'map(.status.containerStatuses[0].state.terminated.message | fromjson.reason) == ["Exited", "Exited"]'
  job_is grown '.status.grown == [{memory: "128Mi", tasks: 2}]'
  job_is failed '.status | .phase == "Failed" and .failures[0].exitCode == 3'
  for job in succeeds overflows queued grown; do job_is $job '.status.requeued == 0'; done
}

# Every start that the release made, and every one that is left for its successor: JOB TASK SIZE.
STARTS_BEFORE=(done\ {0,1}\ 64Mi 'failed 0 64Mi'{,} {succeeds,overflows}\ {0,1}\ 64Mi 'queued 0 64Mi'
  grown\ {0,1}\ {64,128}Mi 'held 0 64Mi' paused\ 0\ {64,128}Mi)
STARTS_AFTER=(queued\ {1,2}\ 64Mi 'held 0 256Mi' 'paused 0 128Mi' {idle,dependent}\ 0\ 64Mi)

# assert_starts FILE START...: the file has those lines, each as often, and no other.
assert_starts() {
  diff <(printf '%s\n' "${@:2}" | sort) <(sort "$1") || fail "tasks were lost (<) or started when they should not (>)"
}

# For an operator that has started since `move_backoff`.
assert_backoff_ends_on_time() {
  local until=$1
  eventually -t 120 object_is nodereport/sim-0 '.status.backoff == null'
  assert_between $EPOCHSECONDS "$until" $((until + 120)) "the time at which the back-off was gone"
  await_phase parked Completed
  assert_json "$(job_pods parked)" "length == 1 and (.[0].metadata.creationTimestamp | fromdate) >= $until"
}

backoff_end() { field nodereport/sim-0 '.status.backoff.until | fromdate'; }
