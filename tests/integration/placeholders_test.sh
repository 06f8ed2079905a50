# shellcheck shell=bash
# Placeholders on a real API server. tests/nodes adds a real node for them.

# shellcheck source=tests/support/operator.sh
source tests/support/operator.sh
# shellcheck source=tests/support/placeholders.sh
source tests/support/placeholders.sh
exclusive
long

setup() { prepare_api; }

test_a_pool_at_zero_asks_for_nodes_for_the_tasks_that_their_namespace_admits() {
  local gpu='.template.spec.containers[0].resources.limits = {"nvidia.com/gpu": 1}'
  start_operator --placeholders 2 --placeholder-node-label kubernetes.io/os=linux
  submit refused true '.template.spec.priorityClassName = "missing"'
  submit gpu true "{count: 3} * ($gpu)"
  await_placeholders "$NAMESPACE" 2
  assert_json "$(unschedulable_pods "$NAMESPACE")" 'all(.spec | .nodeSelector == {"kubernetes.io/os": "linux"} and
    .containers[0].resources.requests == {cpu: "50m", memory: "64Mi", "nvidia.com/gpu": "1"} and
    any(.tolerations[]; . == {key: "nvidia.com/gpu", operator: "Exists", effect: "NoSchedule"}))'
  await_job refused '.status.waiting | .reason == "NoNewNode" and (.message | contains("no PriorityClass with name missing"))'
  await_job gpu '.status.waiting.reason == "NewNode"'
  assert_contains "$(COLUMNS=300 kubectl-slot why gpu)" "3 tasks, NewNode" "the autoscaler has been asked for a node"
  prints 2 metric '^slotwarden_placeholders '

  kubectl delete slotjob refused
  start_nodes --nodes 1 --gpus 3
  await_job gpu '.status.running == 3'
  eventually prints '' kubectl get pods -l app.kubernetes.io/component=placeholder -o name
}

test_a_pool_at_zero_asks_for_a_node_for_a_runtime_class_only_if_that_node_will_use_nri() {
  apply_owned <<<'{"apiVersion": "node.k8s.io/v1", "kind": "RuntimeClass", "metadata": {"name": "gpu"}, "handler": "gpu"}'
  start_operator --placeholders 2
  submit job true '.template.spec.runtimeClassName = "gpu"'
  await_job job '.status.waiting | .reason == "NoNewNode" and (.message | contains("needs installer.mode=nri"))'
  kill "$OPERATOR"
  start_operator --placeholders 2 --new-nodes-use-nri
  await_placeholders "$NAMESPACE" 1
  await_job job '.status.waiting.reason == "NewNode"'
}

test_a_new_leader_removes_the_placeholders_that_it_does_not_want() {
  kubectl label namespace "$NAMESPACE" pod-security.kubernetes.io/warn=restricted
  start_operator --placeholders 2
  submit sweep true '{count: 3}'
  await_placeholders "$NAMESPACE" 2
  # Any warning of Pod Security's would fail this.
  unschedulable_pods "$NAMESPACE" | jq '.[0] | {apiVersion, kind, metadata: {name: "copy"}, spec}' |
    kubectl create --dry-run=server --warnings-as-errors -f -
  kill "$OPERATOR"
  start_operator
  await_placeholders "$NAMESPACE" 0
  await_job sweep '.status.waiting.reason == "NoNodes"'
}
