# shellcheck shell=bash
# Tasks under the rules of their namespace, as the real API server enforces them.
exclusive
# shellcheck source=tests/support/refuse.sh
source "$ROOT/tests/support/refuse.sh"
# shellcheck source=tests/support/operator.sh
source "$ROOT/tests/support/operator.sh"

setup() { prepare_api; }

# These print an object. Their arguments are jq.
limit_range() { jq -n "{apiVersion: \"v1\", kind: \"LimitRange\", metadata: {name: \"${2:-range}\"}, spec: {limits: [$1]}}"; }
quota() { jq -n "{apiVersion: \"v1\", kind: \"ResourceQuota\", metadata: {name: \"room\"}, spec: $1}"; }
claim() {
  jq -n "{apiVersion: \"v1\", kind: \"PersistentVolumeClaim\", metadata: {name: \"data\"},
    spec: {storageClassName: \"$NAMESPACE\", accessModes: [\"ReadWriteOnce\"], resources: {requests: {storage: \"1Gi\"}}}}"
}

# Applies standard input. There is no controller manager here to put a quota into force.
enact() {
  local object
  object=$(kubectl apply -o json -f - "$@")
  [[ $object != *'"kind": "ResourceQuota"'* ]] ||
    jq '.status = {hard: .spec.hard, used: (.spec.hard | map_values("0"))}' <<<"$object" |
    kubectl replace --subresource status -f - >/dev/null
}

# row NAME RULE TEMPLATE SIZES: in a namespace with that rule, the template is admitted as a plain pod. As a task of
# 500m and 64Mi it is to have these sizes, each as "cpu request/limit, memory request/limit", the pod's own last.
row() {
  local ns=$NAMESPACE-$1 job
  kubectl create -f - >/dev/null <<EOT
{"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "$ns"}}
{"apiVersion": "v1", "kind": "ServiceAccount", "metadata": {"name": "default", "namespace": "$ns"}}
EOT
  enact -n "$ns" <<<"$2"
  job=$(job_manifest "$1" true ".cpus = \"500m\" | .template.spec |= (
    def helper(\$name): {\$name, image: \"none\"};
    def sidecar: .initContainers += [helper(\"side\") + {restartPolicy: \"Always\"}];
    def limits(\$cpu; \$memory): .containers[0].resources.limits = {\$cpu, \$memory};
    $3)")
  jq '., {apiVersion: "v1", kind: "Pod", metadata, spec: .spec.template.spec}' <<<"$job" | kubectl create -n "$ns" -f - >/dev/null
  kubectl delete -n "$ns" pod "$1" --wait=false >/dev/null
  echo "$1 Burstable $4" >>"$TMP/expected"
}

sizes_of_tasks() {
  kubectl get pods -A -l slotwarden.dev/job -o json | jq -r '.items[] |
    "\(.metadata.labels["slotwarden.dev/job"]) \(.status.qosClass) \([.spec | .initContainers[]?, .containers[], . |
      .resources // empty | "\(.requests.cpu)/\(.limits.cpu // "-"), \(.requests.memory)/\(.limits.memory)"] | join("; "))"' | sort
}

test_a_template_that_is_admitted_as_a_plain_pod_is_admitted_as_a_burstable_task() {
  local capped='500m/500m, 65535Ki/64Mi' free='500m/-, 64Mi/64Mi' limits='hard: {"limits.cpu": "8"}'
  kubectl create priorityclass "$NAMESPACE" --value 0 --global-default
  defer kubectl delete priorityclass "$NAMESPACE"
  row low-default "$(limit_range '{type: "Container", default: {cpu: "200m"}}')" . "$capped"
  row high-default "$(limit_range '{type: "Container", default: {cpu: 2}}')" . '500m/2, 64Mi/64Mi'
  row default-request "$(limit_range '{type: "Container", defaultRequest: {cpu: 2, memory: "1Gi"}}')" . "$free"
  row min "$(limit_range '{type: "Container", min: {cpu: 1, memory: "128Mi"}}')" . '1/-, 128Mi/128Mi'
  row ratio "$(limit_range '{type: "Container", maxLimitRequestRatio: {cpu: 2}}')" 'limits(4; "1Gi")' '500m/1, 64Mi/64Mi'
  row no-leeway "$(limit_range '{type: "Container", maxLimitRequestRatio: {cpu: 1, memory: 1}}')" 'limits(4; "1Gi")' \
    '500m/500m, 64Mi/64Mi; 500m/-, 64Mi/64Mi'
  row helpers-min "$(limit_range '{type: "Container", min: {cpu: "100m", memory: "16Mi"}}')" \
    'sidecar | .initContainers += [helper("init")] | .containers += [helper("more")]' \
    "100m/-, 16Mi/64Mi; 300m/-, 32Mi/64Mi; 300m/-, 32Mi/64Mi; 100m/-, 16Mi/64Mi; $free"
  row helpers-ratio "$(limit_range '{type: "Container", default: {cpu: "100m", memory: "16Mi"},
    maxLimitRequestRatio: {cpu: 1, memory: 1}}')" sidecar "100m/100m, 16Mi/16Mi; 400m/400m, 48Mi/48Mi; $free"
  row helpers-max "$(limit_range '{type: "Container", max: {cpu: "400m", memory: "48Mi"}}')" sidecar \
    '100m/400m, 16Mi/48Mi; 400m/400m, 48Mi/48Mi; 500m/800m, 64Mi/64Mi'
  row pod-bounds "$(limit_range '{type: "Pod", min: {memory: "80Mi"}, max: {cpu: 1, memory: "80Mi"}}')" \
    'sidecar | .resources.limits = {cpu: 1, memory: "80Mi"}' '0/1, 0/80Mi; 500m/1, 80Mi/80Mi; 500m/1, 80Mi/80Mi'
  row quota-requests "$(quota '{hard: {cpu: "8"}}')" 'limits(1; "1Gi")' "$free"
  row quota-limits "$(quota "{$limits}")" 'limits("500m"; "64Mi")' "$capped"
  row quota-helpers "$(quota "{$limits}")" 'sidecar | .resources.limits = {cpu: "500m"}' "0/500m, 0/64Mi; $capped; $capped"
  row other-scope "$(quota "{$limits, scopes: [\"Terminating\"]}")" 'limits(1; "1Gi")' "$free"
  row own-scope "$(quota "{$limits, scopes: [\"Terminating\"]}")" 'limits(1; "1Gi") | .activeDeadlineSeconds = 99' '500m/1, 64Mi/64Mi'
  row default-class "$(quota "{$limits, scopeSelector: {matchExpressions: [{scopeName: \"PriorityClass\", operator: \"In\",
    values: [\"$NAMESPACE\"]}]}}")" 'limits(1; "1Gi")' '500m/1, 64Mi/64Mi'
  start_nodes --cpus 16
  start_operator
  eventually prints "$(sort "$TMP/expected")" sizes_of_tasks
}

test_a_limit_range_that_comes_later_is_named_and_mending_it_releases_the_job() {
  start_nodes
  start_operator
  limit_range '{type: "Container", max: {cpu: 4}}' harmless | enact
  limit_range '{type: "Container", max: {memory: "32Mi"}}' strict | enact
  play large '{run: "10ms"}' '{count: 3}'
  await_job large '.status | .phase == "Held" and .held == 3'
  job_is large '.status.holds[0].message | test("maximum memory .* is 32Mi, but limit is 64Mi.*LimitRange strict") and (test("template") | not)'
  stop_process "$OPERATOR"
  limit_range '{type: "Container", max: {memory: "64Mi"}}' strict | enact
  start_operator
  await_job large '.status | .phase == "Completed" and .requeued == 0'
}

test_an_admission_policy_is_named_and_deleting_it_releases_the_job() {
  refuse pods CREATE 'closed for the holidays'
  eventually not kubectl run plain --image none --dry-run=server
  start_nodes
  start_operator
  play early '{run: "10ms"}'
  await_phase early Held
  job_is early ".status.holds[0].message | test(\"Policy '$NAMESPACE'.*holidays\") and (test(\"template\") | not)"
  kubectl delete validatingadmissionpolicybinding "$NAMESPACE"
  await_phase early Completed
}

test_a_job_that_is_larger_than_its_whole_quota_is_not_told_to_wait() {
  quota '{hard: {"requests.memory": "32Mi"}}' | enact
  start_nodes
  start_operator
  play large '{run: "10ms"}'
  await_job large '.status.waiting | .reason == "ResourceQuota" and (.remedy | startswith("Ask for less")) and
    .message == "One task needs 64Mi of requests.memory, and the whole of the ResourceQuota room is 32Mi."'
  quota '{hard: {"requests.memory": "1Gi"}}' | enact
  await_phase large Completed
}

test_a_job_makes_no_pod_until_its_volume_claim_can_be_used() {
  start_nodes
  start_operator
  play reader '{}' '{template: {spec: {volumes: [{name: "data", persistentVolumeClaim: {claimName: "data"}}]}}}'
  await_job reader '.status.waiting | .reason == "Unschedulable" and (.message | tostring | contains("\"data\" not found"))'
  claim | enact
  await_job reader '.status.waiting.message | tostring | contains("\"data\" has no volume")'
  assert_eq "$(api_writes pods)" 0
  apply_owned <<<"{apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: $NAMESPACE},
    provisioner: example.com/none, volumeBindingMode: WaitForFirstConsumer}"
  eventually prints 1 count_live reader
}
