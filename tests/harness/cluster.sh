# shellcheck shell=bash
# Helpers for tests and benchmarks that run under `hack/cluster run`, which sets $NODE (the node's name) and
# $SLOTWARDEN_CLUSTER (node, or api when there is only an API server).
#
#   job_manifest NAME SCRIPT [SPEC]    prints a SlotJob that runs `sh -c SCRIPT` in busybox with 64Mi and 50m of CPU. SPEC is
#                                      jq, merged into the spec: '{count: 20}' or '.template.spec.hostPID = true'
#   submit NAME SCRIPT [SPEC]          applies it
#   field KIND/NAME JQ                 prints part of an object (jq -r)
#   object_is KIND/NAME CONDITION      asserts a jq condition on an object
#   await KIND/NAME CONDITION          waits until it holds
#   job_field NAME JQ, job_is NAME CONDITION, await_job NAME CONDITION      the same for a SlotJob
#   await_phase NAME PHASE
#   job_pods NAME [TASK]               prints the job's pods, or one task's, as a JSON list
#   job_logs NAME [TASK]               prints their output
#   apply_owned                        applies standard input and deletes it when the test ends: for cluster-wide objects
#   api_wipe                           API server only: erases every pod, node, event, lease and Slotwarden object at once
#
# `node-service` (hack/node/bin) stops, starts and restarts the servers. `install-chart` is beside it.

job_manifest() {
  jq -n --arg name "$1" --arg script "$2" '{
    apiVersion: "slotwarden.dev/v1alpha1", kind: "SlotJob", metadata: {name: $name},
    spec: ({cpus: "50m", memory: "64Mi", template: {spec: {
      terminationGracePeriodSeconds: 1,
      containers: [{name: "task", image: "localhost/busybox:test", command: ["sh", "-c", $script]}]
    }}} | . * ('"${3:-.}"'))}'
}

submit() { job_manifest "$@" | kubectl apply -f -; }

field() { kubectl get "$1" -o json | jq -r "$2"; }

object_is() {
  local object
  object=$(kubectl get "$1" -o json)
  [[ $(jq "$2" <<<"$object") == true ]] || fail "'$2' is not true of $1, whose status is $(jq -c .status <<<"$object")"
}

await() { eventually object_is "$@"; }
job_field() { field "slotjob/$1" "$2"; }
job_is() { object_is "slotjob/$1" "$2"; }
await_job() { await "slotjob/$1" "$2"; }
await_phase() { await_job "$1" ".status.phase == \"$2\""; }

job_pods() { kubectl get pods -l "slotwarden.dev/job=$1${2:+,slotwarden.dev/task=$2}" -o json | jq .items; }
job_logs() { kubectl logs -l "slotwarden.dev/job=$1${2:+,slotwarden.dev/task=$2}" --tail=-1; }

apply_owned() {
  local manifest
  manifest=$(mktemp "$TMP/owned.XXXXXX")
  cat >"$manifest"
  # A file and not `defer`, which would be lost at the end of a pipeline.
  echo "$manifest" >>"$TMP/.owned"
  kubectl apply -f "$manifest"
}

# erase_keys PREFIX...: without controllers and kubelets nothing would finish an ordinary deletion.
erase_keys() {
  local prefix
  for prefix; do etcdctl del --prefix "/registry/$prefix" >/dev/null; done
}

api_wipe() {
  assert_eq "$SLOTWARDEN_CLUSTER" api "the kind of cluster"
  erase_keys pods/ minions/ events/ jobs/ slotwarden.dev/ leases/{default,slotwarden,test-}
}

enter_fresh_namespace() {
  NAMESPACE=test-$(printf %08x "$SRANDOM")
  sed "s/namespace: default/namespace: $NAMESPACE/" "$KUBECONFIG" >"$TMP/kubeconfig"
  export NAMESPACE KUBECONFIG=$TMP/kubeconfig
  defer leave_namespace "$NAMESPACE" "$KUBECONFIG"
  on_failure describe_namespace
  # Pods are refused until the service account exists, so it is not left to the controller manager.
  kubectl apply --server-side -f - >/dev/null <<EOT
{"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "$NAMESPACE"}}
{"apiVersion": "v1", "kind": "ServiceAccount", "metadata": {"name": "default"}}
EOT
}

# Waits for the pods to go, so that the next test has the node's room.
leave_namespace() {
  local manifest
  export KUBECONFIG=$2
  if [[ $SLOTWARDEN_CLUSTER == api ]]; then
    erase_keys {slotwarden.dev/slotjobs,jobs,pods,events}/"$1"/
  else
    kubectl delete slotjobs,jobs --all --wait=false &>/dev/null || true # the chart may be uninstalled
    kubectl delete pods --all --grace-period=1 --timeout="${SLOTWARDEN_PATIENCE:-60}s" >/dev/null
    kubectl delete namespace "$1" --wait=false --ignore-not-found >/dev/null
  fi
  [[ -f $TMP/.owned ]] || return 0
  tac "$TMP/.owned" | while read -r manifest; do
    kubectl delete --ignore-not-found --wait=false -f "$manifest" >/dev/null
  done
}

describe_namespace() {
  echo "--- jobs, pods and events of $NAMESPACE"
  kubectl get slotjobs -o json | jq -c '.items[:10][] | {job: .metadata.name, status}'
  kubectl get pods -o json | jq -c '.items[:10][] | {pod: .metadata.name, phase: .status.phase,
    reason: .status.reason, containers: [.status.containerStatuses[]?.state]}'
  kubectl get events --sort-by .lastTimestamp | tail -n 15
  [[ $SLOTWARDEN_CLUSTER == node ]] || return 0
  echo "--- the node's report, and Slotwarden's logs"
  kubectl get nodereports -o json | jq -c '.items[].status'
  kubectl -n slotwarden get pods -o name | xargs -r -n 1 kubectl -n slotwarden logs --prefix --tail=20
}
