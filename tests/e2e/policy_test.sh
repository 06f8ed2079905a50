# shellcheck shell=bash
# A SlotPolicy, from the API server through the agent and the hook to the task.
# shellcheck source=tests/support/node.sh
source "$ROOT/tests/support/node.sh"

exclusive

setup() { await_empty_node; }

limit_of() { echo $(($(<"$(cgroup_file "$1" memory.limit_in_bytes memory.max)") / 1048576)); }
weight_of() { cat "$(cgroup_file "$1" cpu.shares cpu.weight)"; }

test_tasks_take_the_smallest_fixed_slot_that_holds_them_and_outlive_a_change_of_policy() {
  local job before
  node_policy '{slots: [{name: "small", cpus: "200m", memory: "700Mi"}, {name: "large", cpus: "400m", memory: "1200Mi"}]}'
  submit huge true '{memory: "1500Mi"}'
  submit modest 'sleep 3600' '{memory: "500Mi"}'
  submit big 'sleep 3600' '{memory: "1Gi"}'
  for job in modest big; do await_container "$job"; done
  assert_eq "$(limit_of modest) $(weight_of modest)" '700 20' "the limit and weight of the 500Mi task"
  assert_eq "$(limit_of big) $(weight_of big)" '1200 40' "the limit and weight of the 1Gi task"
  await_report '.slots | map({(.slot): .limit}) | add == {small: "700Mi", large: "1200Mi"}'
  await_job huge '.status.phase == "Idle" and (.status.waiting.message // "" | test("1500Mi") and test("1200Mi"))'
  assert_eq "$(job_pods huge)" '[]'

  before=$(container_of modest && container_of big)
  node_policy '{slots: [{name: "tiny", cpus: "100m", memory: "64Mi"}], maxRuntime: "1s", memoryReserve: "300Mi"}'
  await_report '.memory.reserve == "300Mi"'
  consistently 6 prints '700 1200' both_limits # longer than the agent's round of repairs
  assert_eq "$(container_of modest && container_of big)" "$before" "the running containers"
  report_is '.slots | all(.ending | not)'
}

both_limits() { echo "$(limit_of modest) $(limit_of big)"; }

test_a_policy_s_maximum_runtime_holds_a_task_even_if_it_then_exits_zero() {
  node_policy '{maxRuntime: "2s"}'
  submit polite 'trap "exit 0" TERM; sleep 3600 & wait'
  await_job polite '.status.holds[0] | .reason == "RuntimeExceeded" and .code == 21 and (.message | test("2s"))'
}

test_a_policy_that_does_not_fit_the_node_says_so() {
  node_policy '{slots: [{name: "vast", cpus: 1, memory: "1Ti"}]}'
  await "slotpolicy/$NAMESPACE" '.status.conditions // [] | any(.type == "Fits" and .status == "False")'
}
