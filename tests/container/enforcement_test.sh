# shellcheck shell=bash disable=SC2016
# What the hook sets, and when it refuses a start.

# shellcheck source=tests/support/slots/containers.sh
source "$ROOT/tests/support/slots/containers.sh"

memory_limit() { setting "$1" memory/memory.limit_in_bytes memory.max; }
promises() { find "$STATE_DIR/claims" -type f -printf '%f\n' | sort; }

# assert_refused REASON PART...: the runtime's error and the termination file both say why, and nothing ran.
assert_refused() {
  assert_ne "$EXIT" 0 "the runtime's exit status"
  assert_lacks "$LOG" "it ran"
  assert_contains "$LOG" "$@"
  assert_nothing_left
}

test_a_slot_becomes_a_memory_limit_and_100_shares_a_core() {
  start task 'sleep 900' 'slot("memory"; "700Mi") | slot("cpus"; "8")'
  assert_eq "$(memory_limit task)" $((700 << 20))
  assert_eq "$(setting task cpu/cpu.shares cpu.weight)" 800
  assert_matches "$(setting task memory/memory.memsw.limit_in_bytes memory.swap.max)" "^(0|$((700 << 20)))$"
}

test_a_task_dumps_no_core_and_is_the_kernels_first_choice() {
  run task 'ulimit -c; ulimit -Hc; cat /proc/self/oom_score_adj'
  assert_eq "$LOG" $'0\n0\n1000'
}

test_every_rlimit_of_the_policy_reaches_the_task() {
  policy '{"rlimits": {"as": "4Gi", "core": 4096, "cpu": 600, "data": "1Gi", "fsize": "100Mi", "locks": 70, "memlock": "32Ki",
    "msgqueue": 8000, "nice": 0, "nofile": 500, "rtprio": 0, "rttime": 9000, "sigpending": 300, "stack": "2Mi"}}'
  run task 'tr -s " " </proc/self/limits'
  assert_contains "$LOG" "address space 4294967296 4294967296" "core file size 4096 4096" "cpu time 600 600" \
    "data size 1073741824 1073741824" "file size 104857600 104857600" "file locks 70 70" "locked memory 32768 32768" \
    "msgqueue size 8000 8000" "open files 500 500" "realtime timeout 9000 9000" "pending signals 300 300" \
    "stack size 2097152 2097152"
}

test_the_nodes_own_rlimits_hold_where_the_policy_is_silent() {
  policy '{"rlimits": {"locks": 90}}'
  run task 'tr -s " " </proc/self/limits' '.hooks.createRuntime[0].env = ["SLOTWARDEN_RLIMITS=" +
    ([{type: "RLIMIT_\("NOFILE", "LOCKS", "CORE", "NPROC")", soft: 60, hard: 80}] | tojson)]'
  assert_contains "$LOG" "open files 60 80" "file locks 90 90" "core file size 0 0"
  assert_lacks "$LOG" "processes 60"
}

test_an_rlimit_that_cannot_be_raised_stays_at_the_lower_value() {
  policy '{"rlimits": {"nofile": "unlimited"}}'
  ulimit -n 700
  run task 'ulimit -Hn'
  assert_eq "$LOG" 700
}

test_nofile_survives_a_runtime_that_started_with_a_low_soft_limit() {
  policy '{"rlimits": {"nofile": "unlimited"}}'
  ulimit -n 4000
  ulimit -Sn 1024
  run task 'ulimit -Sn'
  assert_between "$LOG" 3999 4000 "the task's soft limit"
}

test_an_rlimit_that_the_runtime_would_loosen_refuses_the_start() {
  policy '{"rlimits": {"nofile": 500}}'
  run task 'echo it ran' '.process.rlimits = [{type: "RLIMIT_NOFILE", soft: 1024, hard: 1024}]'
  assert_refused CannotStart nofile process.rlimits
  verdict_is CannotStart
}

test_the_policy_binds_a_container_that_asks_for_nothing() {
  policy '{"maxMemory": "48Mi", "maxProcesses": 50, "capCpu": true, "maxCpus": "500m"}'
  start task 'sleep 900' no_slot
  assert_eq "$(memory_limit task)" $((48 << 20))
  assert_eq "$(setting task pids/pids.max pids.max)" 50
  assert_matches "$(setting task cpu/cpu.cfs_quota_us cpu.max)" '^50000( |$)'
}

test_annotations_loosen_neither_the_policy_nor_the_runtimes_limit() {
  policy '{"maxMemory": "48Mi", "maxCpus": "2"}'
  start greedy 'sleep 900' 'slot("memory"; "1Gi") | slot("cpus"; "64")'
  assert_eq "$(memory_limit greedy)" $((48 << 20))
  assert_eq "$(setting greedy cpu/cpu.shares cpu.weight)" 200
  start limited 'sleep 900' 'slot("memory"; "1Gi") | .linux.resources.memory.limit = 41943040'
  assert_eq "$(memory_limit limited)" $((40 << 20))
}

# Under NRI this is all that stops a container while the agent is down.
test_runc_starts_no_program_behind_a_closed_gate() {
  run closed 'touch /tmp/closed' 'del(.hooks) | .process.env += ["SLOTWARDEN_GATE=\u0000"]'
  assert_contains "$LOG" SLOTWARDEN_GATE
  not test -e "$TMP/work/closed"
  run open 'touch /tmp/open' 'del(.hooks) | .process.env += ["SLOTWARDEN_GATE=open"]'
  test -e "$TMP/work/open"
}

test_a_bad_annotation_refuses_the_start_and_is_named() {
  local pair
  for pair in memory=lots memory=-5Mi memory=700m cpus=0 oom-policy=Ignore; do
    run "task$SRANDOM" 'echo it ran' "slot(\"${pair%=*}\"; \"${pair#*=}\")"
    assert_refused CannotStart "slotwarden.dev/${pair%=*}"
  done
}

test_a_damaged_policy_refuses_the_start_and_is_named() {
  policy '{"maxProcesses": "many"}'
  run task 'echo it ran'
  assert_refused CannotStart policy.json maxProcesses
  assert_fails slotwarden-hook --state-dir "$STATE_DIR" selftest
  assert_contains "$OUTPUT" policy.json maxProcesses
  policy '{"name": "mended"}'
  assert_contains "$(slotwarden-hook --state-dir "$STATE_DIR" selftest)" "cgroup v" mended
}

test_no_pod_starts_before_the_agent_has_written_the_policy() {
  SHAPE=pod run task 'echo it ran'
  assert_refused Rejected policy
}

test_a_slot_whose_memory_has_gone_is_rejected_with_the_numbers() {
  limit_ancestor 100
  SLOT=80Mi start first 'sleep 900'
  run second 'echo it ran'
  verdict_is Rejected '.message | test("needs 32Mi .* only (1[5-9]|2[0-4])[.0-9]*Mi is free")'
  stop first
  assert_nothing_left
  run third 'echo it ran'
  assert_eq "$LOG" "it ran"
}

test_a_plain_limit_is_promised_only_if_that_much_is_free() {
  start modest 'sleep 900' "no_slot | .linux.resources.memory.limit = $((40 << 20))"
  start boundless 'sleep 900' "no_slot | .linux.resources.memory.limit = $((1 << 45))"
  assert_eq "$(promises)" "$GROUP-modest@$((40 << 20))"
}

test_starts_at_the_same_moment_never_share_the_same_memory() {
  local name
  limit_ancestor 340
  for name in task{1..8}; do SLOT=100Mi prepare "$name" 'echo it ran; sleep 900'; done
  for name in task{1..8}; do launch "$name"; done
  for name in task{1..8}; do eventually grep -Eq 'it ran|Rejected' "$TMP/$name/log"; done
  assert_eq "$(cat "$TMP"/task?/log | grep -c 'it ran')" 3 "the number started"
}

test_a_pod_is_admitted_once_and_keeps_its_promise_between_containers() {
  SHAPE=pod POD=one
  policy '{}'
  run init true 'slot("container"; "task")'
  assert_eq "$(promises)" "$GROUP-one@$((32 << 20))"
  policy '{"memoryReserve": "100Ti"}'
  POD=other run stranger 'echo it ran'
  verdict_is Rejected
  run task 'echo it ran'
  assert_eq "$LOG" "it ran"
  assert_nothing_left
}

test_bad_input_is_refused_and_poststop_never_fails() {
  local input
  for input in '' 'not json' '[]' '{"id": "../../etc/x", "pid": 2, "bundle": "/"}' '{"id": "a", "bundle": "/"}' \
    '{"id": "a", "pid": 2, "bundle": "/no/such/bundle"}' "$(head -c 1100000 /dev/zero | tr '\0' '[')"; do
    assert_fails slotwarden-hook --state-dir "$STATE_DIR" createRuntime <<<"$input"
    assert_json "$OUTPUT" '.reason == "CannotStart"'
    slotwarden-hook --state-dir "$STATE_DIR" poststop <<<"$input"
  done
  assert_nothing_left
}

test_a_process_without_a_cgroup_of_its_own_is_refused() {
  echo '{}' >"$TMP/config.json"
  assert_fails slotwarden-hook --state-dir "$STATE_DIR" createRuntime <<<"{\"id\": \"a\", \"pid\": $$, \"bundle\": \"$TMP\"}"
  assert_contains "$OUTPUT" "no cgroup of its own"
}

test_the_sandbox_is_loaded_before_any_input_is_read() {
  mkfifo "$TMP/input"
  slotwarden-hook --state-dir "$STATE_DIR" poststop <>"$TMP/input" &
  defer stop_process $!
  # Nothing is ever written to its input. Whatever filters this shell has, the hook has one more.
  eventually grep -qx "Seccomp_filters:.$(($(awk '/^Seccomp_filters/ { print $2 }' /proc/$$/status) + 1))" "/proc/$!/status"
}
