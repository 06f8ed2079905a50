# shellcheck shell=bash
# One task that has grown too large holds or blocks only itself. tests/e2e/namespace_test.sh has the ResourceQuota.
exclusive
long test_beyond_every_fixed_slot_it_waits test_beyond_its_groups_quota_it_waits
# shellcheck source=tests/support/operator.sh
source "$ROOT/tests/support/operator.sh"

setup() { prepare_api; }

# grown [SPEC]: a job of 4 tasks of 64Mi, one at a time, as it is stored once task 1 has grown to 2Gi.
grown() {
  play grown '{run: "10ms"}' "{count: 4, maxRunning: 1, retry: {memory: {max: \"4Gi\"}}} * ${1:-"{}"}"
  kubectl patch slotjob grown --subresource status --type merge \
    -p '{"status": {"retries": [{"tasks": "1", "attempts": 1, "failures": 0, "memory": "2Gi"}]}}'
  start_operator
}

# the_rest_succeed CONDITION
the_rest_succeed() { await_job grown ".status | .succeededTasks == \"0,2-3\" and $1"; }

fixed_slot() {
  kubectl apply -f - <<<"{apiVersion: slotwarden.dev/v1alpha1, kind: SlotPolicy, metadata: {name: fixed},
    spec: {slots: [{name: only, cpus: 1, memory: $1}]}}"
}

max_memory() {
  kubectl apply -f - <<<"{apiVersion: v1, kind: LimitRange, metadata: {name: modest},
    spec: {limits: [{type: Container, max: {memory: $1}}]}}"
}

test_beyond_a_limit_range_it_is_held_and_a_larger_fixed_slot_is_no_obstacle_to_the_rest() {
  start_nodes --memory 8Gi
  fixed_slot 3Gi
  max_memory 1Gi
  grown
  the_rest_succeed '.held == 1 and (.holds[0].message | test("raised task 1 to 2Gi.*LimitRange modest"))'
  assert_json "$(job_pods grown 0)" '.[0].spec.containers[0].resources.limits.memory == "1Gi"'
  max_memory 2Gi
  await_phase grown Completed
}

test_beyond_every_node_it_waits_and_does_not_speak_for_the_rest() {
  start_nodes --memory 1Gi --cpus 1
  play blocker '{}' '{priority: 1}'
  grown
  await_job grown '.status.waiting | .reason == "InsufficientResources" and (.message | contains("64Mi"))'
  kubectl delete slotjob blocker
  the_rest_succeed '.waiting.reason == "TooLarge"'
}

test_beyond_every_fixed_slot_it_waits() {
  start_nodes --memory 8Gi
  fixed_slot 1Gi
  grown
  the_rest_succeed '.waiting.reason == "TooLarge"'
}

test_beyond_its_groups_quota_it_waits() {
  start_nodes --memory 8Gi
  kubectl apply -f - <<<'{apiVersion: slotwarden.dev/v1alpha1, kind: QuotaGroup, metadata: {name: small},
    spec: {quota: {cpus: 2, memory: 1Gi}}}'
  grown '{group: "small"}'
  the_rest_succeed '.waiting.reason == "GroupQuota"'
}
