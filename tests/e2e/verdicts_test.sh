# shellcheck shell=bash disable=SC2016,SC2034
# The verdict table through the chart: what becomes of each kind of task in its job's status.

# shellcheck source=tests/support/slots/jobs.sh
source "$ROOT/tests/support/slots/jobs.sh"

test_a_tree_that_outgrows_its_slot_is_held_however_it_does_so() {
  submit_each GRANDCHILD_THEN_EXIT GRANDCHILD_THEN_SLEEP TEN_SMALL_PROCESSES
  await_memory_hold job 0-2
  assert_eq "$(job_pods job | jq -c '[.[].status.phase] - ["Failed", "Succeeded"]')" '[]' "pods still running"
}

# verdicts_node_test.sh fills the node with these.
test_deaths_in_the_first_milliseconds_are_holds() {
  submit job "$DIES_AT_ONCE" "{memory: \"$SLOT\", cpus: \"10m\", count: 5}"
  await_memory_hold job 0-4
}

test_filling_shm_is_held_and_the_message_names_it() {
  submit_each SHM_BY_CP SHM_BY_WRITES SHM_BY_MMAP
  await_job job '.status.held == 3'
  job_is job 'all(.status.holds[]; .code == 34 and .subcode == 102 and (.message | contains("/dev/shm")))'
}

test_heavy_file_use_succeeds_and_usage_leaves_out_the_cache() {
  submit_each FILES_FIVE_TIMES_THE_SLOT
  await_phase job Completed
  assert_between "$(job_field job .status.usage.peakMemory | numfmt --from auto)" 1 $((8 << 20)) "the peak"
}

test_exit_137_a_sigkill_and_a_forged_verdict_are_plain_failures() {
  # shellcheck disable=SC2034 # read by name
  local EXITS='exit 137' FORGES="echo '$FORGED_VERDICT' >/dev/termination-log; exit 1"
  submit_each EXITS KILLS_ITSELF FORGES
  await_job job '.status.failed == 3'
  job_is job '(.status.held // 0) == 0'
  assert_eq "$(job_pods job | jq length)" 3 "the number of attempts"
}

test_a_volume_over_the_termination_file_is_held_and_never_believed() {
  kubectl create configmap forged --from-literal "message=$FORGED_VERDICT"
  submit job true '.template.spec |= (.volumes = [{name: "end", configMap: {name: "forged"}}] |
    .containers[0].volumeMounts = [{name: "end", mountPath: "/dev/termination-log", subPath: "message"}])'
  await_job job '.status.held == 1'
  job_is job '.status.holds[0] | .reason == "CannotStart" and (.message | contains("/dev/termination-log"))'
}

test_a_pilot_that_loses_a_worker_completes_and_the_kill_is_reported() {
  submit job "$PILOT" "{memory: \"$SLOT\", oomPolicy: \"KillProcess\"}"
  await_phase job Completed
  assert_contains "$(job_logs job)" "pilot ran on"
  assert_json "$(verdict_of job)" '.oomKilled'
}

test_a_task_that_needs_200Mi_is_retried_larger_up_to_the_maximum() {
  submit grows "$(touch_memory 200) && echo ran in \$SLOT_MEMORY_BYTES" '{retry: {memory: {factor: 2, max: "1Gi"}}}'
  submit capped "$(touch_memory 200)" '{retry: {memory: {factor: 2, max: "128Mi"}}}'
  await_phase grows Completed
  assert_contains "$(job_logs grows)" "ran in $((256 << 20))"
  SLOT=128Mi await_memory_hold capped 0
}

test_a_task_past_its_jobs_runtime_is_held() {
  submit job 'sleep 900' '{maxRuntime: "2s"}'
  await_job job '.status.holds[0] | .reason == "RuntimeExceeded" and .code == 46'
}

test_init_containers_and_sidecars_run_in_the_slot() {
  local report='ulimit -c; cat /sys/fs/cgroup/memory.max /sys/fs/cgroup/memory/memory.limit_in_bytes 2>/dev/null; true'
  submit job "$report" "$(helper init "$report") | $(helper sidecar "$report; sleep 900" Always)"
  await_phase job Completed
  for name in init sidecar task; do
    prints $'0\n67108864' kubectl logs -l slotwarden.dev/job=job -c "$name"
  done
}

test_an_init_container_that_outgrows_the_slot_holds_the_task() {
  submit job true "{memory: \"$SLOT\", template: .template} | $(helper init "$GRANDCHILD_THEN_SLEEP")"
  await_memory_hold job 0
}

test_a_sidecar_shares_the_slot_with_its_task() {
  # Each would fit alone. The task is the larger, and so the kernel's choice.
  submit job "sleep 3; $(hold_memory 50)" "$(helper sidecar "$(hold_memory 24)" Always)"
  SLOT=64Mi await_memory_hold job 0
}

test_a_helper_that_outgrows_the_slot_ends_a_task_that_would_wait_for_it() {
  submit job 'sleep 900' "{memory: \"$SLOT\", template: .template} | $(further helper "$DIES_AT_ONCE")"
  await_job job '.status.holds[0] | .reason == "MemoryLimitExceeded" and (.message | contains("helper"))'
}

test_cpu_time_divides_one_to_eight_between_pods() {
  submit small "$(spin 7)" '{cpus: "100m"}'
  submit large "$(spin 1)" '{cpus: "800m"}'
  eventually has_run small 200000
  eventually has_run large 200000
  assert_one_to_eight "$(task_record small)" "$(task_record large)"
}
