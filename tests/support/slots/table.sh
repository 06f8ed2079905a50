# shellcheck shell=bash disable=SC2016
# The verdict table: what the node makes of each kind of task. It is run by every runtime, driver and cgroup version;
# see containers.sh. No agent runs here, so each row also shows that none is needed.

# shellcheck source=tests/support/slots/containers.sh
source "$ROOT/tests/support/slots/containers.sh"

test_a_grandchild_outgrows_the_slot_and_the_shell_exits_0() {
  run task "$GRANDCHILD_THEN_EXIT"
  assert_memory_verdict
  assert_nothing_left
}

test_a_grandchild_outgrows_the_slot_and_the_shell_sleeps() {
  run task "$GRANDCHILD_THEN_SLEEP"
  assert_memory_verdict
  assert_eq "$EXIT" 137 "the shell's exit status"
  assert_nothing_left
}

test_ten_small_processes_are_too_large_together() {
  run task "$TEN_SMALL_PROCESSES"
  assert_memory_verdict
  assert_nothing_left
}

# As under kubelet, the runtime sets the same limit. A recent crun puts it on the scope too, where it trips first; the
# annotation makes an older one do that.
test_a_limit_that_the_runtime_also_sets_is_still_the_tasks_own() {
  local shape
  policy '{}'
  for shape in bundle pod; do
    SHAPE=$shape run "$shape" "$GRANDCHILD_THEN_SLEEP" \
      '.linux.resources.memory.limit = 33554432 | .annotations["org.systemd.property.MemoryMax"] = "uint64 33554432"'
    assert_memory_verdict
  done
}

assert_shm_is_blamed() {
  run task "$1"
  assert_memory_verdict
  assert_contains "$VERDICT" /dev/shm
  assert_between "$(mebibytes sharedMemory)" 16 32 "MiB in /dev/shm"
}

test_shm_filled_by_cp_is_named() { assert_shm_is_blamed "$SHM_BY_CP"; }
test_shm_filled_by_writes_is_named() { assert_shm_is_blamed "$SHM_BY_WRITES"; }
test_shm_filled_through_mmap_is_named() { assert_shm_is_blamed "$SHM_BY_MMAP"; }

test_a_death_in_the_first_milliseconds_is_judged_rightly_every_time() {
  local round
  prepare task "$DIES_AT_ONCE"
  for ((round = 0; round < 100; round++)); do
    launch task
    finish task
    assert_contains "$VERDICT" '"reason":"MemoryLimitExceeded"'
  done
  assert_nothing_left
}

test_files_five_times_the_slot_are_not_counted_as_use() {
  run task "$FILES_FIVE_TIMES_THE_SLOT"
  assert_eq "$EXIT" 0 "the exit status"
  assert_blameless Exited
  assert_between "$(mebibytes peakMemory)" 0 8 "the peak in MiB"
}

test_exit_137_and_a_sigkill_are_no_memory_verdict() {
  local name
  run exits 'exit 137'
  run killed "$KILLS_ITSELF"
  for name in exits killed; do
    finish "$name"
    assert_eq "$EXIT" 137 "the exit status"
    assert_blameless Exited
  done
}

test_a_neighbour_that_runs_out_leaves_the_task_untouched() {
  start task "$(hold_memory 16) & $AWAIT_GO"
  run neighbour "$DIES_AT_ONCE"
  assert_memory_verdict
  go
  finish task
  assert_eq "$EXIT" 0 "the exit status"
  assert_blameless Exited
}

test_an_ancestor_that_runs_out_is_not_the_tasks_fault() {
  SLOT=128Mi start task "$AWAIT_GO; $(touch_memory 64); sleep 900"
  limit_ancestor 32
  go
  finish task
  assert_blameless NodeOutOfMemory
  assert_nothing_left
}

test_a_pilot_runs_on_after_losing_a_worker_and_the_kill_is_reported() {
  run task "$PILOT" 'slot("oom-policy"; "KillProcess")'
  assert_eq "$EXIT" 0 "the exit status"
  assert_contains "$LOG" "worker ended with 137" "pilot ran on"
  verdict_is Exited '.oomKilled and (.message | contains("the kernel killed"))'
}

# For 10 s after its own limit has run out, a kill is taken to be that limit's.
test_a_pilot_that_once_lost_a_worker_is_not_blamed_when_an_ancestor_runs_out() {
  SLOT=64Mi start task "$(touch_memory 100); $AWAIT_GO; sleep 11; exec $(touch_memory 48)" \
    'slot("oom-policy"; "KillProcess")'
  eventually grep -q '"limitKills":1' "$STATE_DIR/evidence/$GROUP-task"
  limit_ancestor 32
  go
  finish task
  verdict_is NodeOutOfMemory '.oomKilled and .ranOn'
}

test_forks_past_the_process_limit_are_reported() {
  policy '{"maxProcesses": 24}'
  run task "$FORKS_200"
  assert_ne "$EXIT" 0 "the exit status"
  verdict_is ProcessLimitExceeded '.processLimit == 24'
}

test_a_task_that_needs_200Mi_dies_at_64Mi_and_128Mi_and_succeeds_at_256Mi() {
  for SLOT in 64Mi 128Mi; do
    run "in$SLOT" "$(touch_memory 200)"
    assert_memory_verdict
  done
  SLOT=256Mi run in256Mi "$(touch_memory 200)"
  assert_eq "$EXIT" 0 "the exit status"
  verdict_is Exited
}

test_settings_that_the_runtime_undoes_are_put_back() {
  local memory weight
  start task 'sleep 900' 'slot("cpus"; "2") | .linux.resources = {memory: {limit: 268435456}, cpu: {shares: 4096}}'
  memory=$(cgroup_file task memory/memory.limit_in_bytes memory.max)
  weight=$(cgroup_file task cpu/cpu.shares cpu.weight)
  runtime update --memory 268435456 --memory-swap 268435456 --cpu-share 4096 "$GROUP-task"
  eventually prints $'33554432\n200' cat "$memory" "$weight"
  eventually jq -e '.repairs > 0' "$STATE_DIR/evidence/$GROUP-task"
}

has_processes() { (($(setting "$1" pids/pids.current pids.current) >= $2)); }

# Weights count among siblings. Between pods they are kubelet's, so tests/e2e has that case.
test_cpu_time_divides_one_to_eight_however_many_processes_ask() {
  SHAPE=bundle start small "$AWAIT_GO; $(spin 7)" 'slot("cpus"; "250m")'
  SHAPE=bundle start large "$AWAIT_GO; $(spin 1)" 'slot("cpus"; "2")'
  go
  eventually has_processes small 15
  eventually has_processes large 3
  assert_one_to_eight "$(record small)" "$(record large)"
}

# millicores_used NAME: over two seconds.
millicores_used() {
  local since=${EPOCHREALTIME/[.,]/} before
  before=$(cpu_microseconds "$(record "$1")")
  sleep 2
  echo $((1000 * ($(cpu_microseconds "$(record "$1")") - before) / (${EPOCHREALTIME/[.,]/} - since)))
}

uses_over() { (($(millicores_used "$1") > $2)); }

test_alone_a_task_uses_idle_cores() {
  start task "$(spin 1)" 'slot("cpus"; "20m")'
  eventually uses_over task 60
  assert_matches "$(setting task cpu/cpu.cfs_quota_us cpu.max)" '^(-1|max)'
}

test_under_cap_a_task_keeps_to_its_cpus() {
  policy '{"capCpu": true}'
  start task "$(spin 1)" 'slot("cpus"; "200m")'
  eventually grep -q '^nr_throttled [1-9]' "$(cgroup_file task cpu/cpu.stat cpu.stat)"
  assert_between "$(millicores_used task)" 1 230 "millicores used"
}
