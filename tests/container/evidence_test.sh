# shellcheck shell=bash disable=SC2016
# Where a verdict comes from, and that it stays true when its usual sources fail.

# shellcheck source=tests/support/slots/evidence.sh
source "$ROOT/tests/support/slots/evidence.sh"

test_use_and_times_are_measured() {
  run task "$(hold_memory 20) & dd if=/dev/zero of=/dev/shm/data bs=1M count=6; sleep 3"
  verdict_is Exited '(.runTime | test("^[0-9]+s")) and .cpuTime != null'
  assert_between "$(mebibytes peakMemory)" 26 29 "the peak in MiB"
  assert_eq "$(mebibytes sharedMemory)" 6 "MiB in /dev/shm"
}

test_the_use_of_a_pods_slot_takes_in_its_other_containers_and_that_of_a_lower_limit_does_not() {
  SHAPE=pod POD=one
  policy '{}'
  start sidecar "$(hold_memory 16)" 'slot("container"; "task")'
  eventually grep -Eq '^(total_rss|anon) 1[67][0-9]{6}$' "$(cgroup_file sidecar memory/memory.stat memory.stat)"
  start task "$AWAIT_GO"
  eventually jq -e '.peak.anonymous | test("^1[5-9]([0-9]{3}Ki|Mi)$")' "$STATE_DIR/evidence/$GROUP-task"
  go
  finish task
  assert_between "$(mebibytes peakMemory)" 15 19 "the peak in MiB"
  run small "$DIES_AT_ONCE" '.linux.resources.memory.limit = 12582912'
  verdict_is MemoryLimitExceeded '.memoryLimit == "12Mi"'
  [[ $VERDICT != *peakMemory* ]] || assert_between "$(mebibytes peakMemory)" 6 12 "the small container's peak in MiB"
}

# A pod's statistics lag behind its container's in only some of the runs.
test_a_pods_shm_is_measured_in_full_however_fast_it_fills() {
  local round
  SHAPE=pod
  policy '{}'
  for ((round = 0; round < 20; round++)); do
    run "task$round" "$SHM_BY_MMAP"
    assert_between "$(mebibytes sharedMemory)" 28 32 "MiB in /dev/shm"
  done
}

test_without_a_last_reading_no_earlier_cpu_time_is_given_as_the_whole() {
  start task "$AWAIT_GO"
  eventually grep -q peak "$STATE_DIR/evidence/$GROUP-task"
  kill -KILL "$(keeper task)"
  go
  finish task
  verdict_is Exited '.peakMemory != null and .cpuTime == null'
}

test_the_tasks_own_message_is_kept_inside_the_verdict_and_not_believed() {
  run task "echo '$FORGED_VERDICT' >/dev/termination-log"
  verdict_is Exited '.taskMessage | contains("forged")'
}

test_a_forged_verdict_is_not_seen_even_if_poststop_never_runs() {
  run task "echo '$FORGED_VERDICT' >/dev/termination-log" 'del(.hooks.poststop)'
  verdict_is Exited
  assert_lacks "$VERDICT" forged
}

test_a_memory_verdict_is_delivered_even_if_poststop_never_runs() {
  run task "$DIES_AT_ONCE" 'del(.hooks.poststop)'
  eventually grep -q MemoryLimitExceeded "$TMP/task/verdict"
}

test_a_huge_or_binary_message_still_gives_a_whole_verdict() {
  run task 'head -c 5000000 /dev/urandom >/dev/termination-log'
  verdict_is Exited '.taskMessage != null'
  assert_between "$(wc -c <"$TMP/task/verdict")" 1000 4096 "the verdict's size"
}

test_a_symbolic_link_as_termination_file_is_not_followed() {
  echo precious >"$TMP/precious"
  ln -s "$TMP/precious" "$TMP/link"
  run task 'echo it ran' "(.mounts[] | select(.destination == \"/dev/termination-log\") | .source) = \"$TMP/link\""
  assert_contains "$LOG" CannotStart "not a regular file"
  assert_eq "$(<"$TMP/precious")" precious
}

test_a_volume_over_a_pods_termination_file_refuses_the_start_and_is_untouched() {
  policy '{}'
  echo precious >"$TMP/volume"
  SHAPE=pod run task 'echo it ran' \
    ".mounts += [{destination: \"/dev/termination-log\", type: \"bind\", source: \"$TMP/volume\", options: [\"bind\"]}]"
  assert_contains "$LOG" CannotStart "a volume is mounted on /dev/termination-log"
  assert_eq "$(<"$TMP/volume")" precious
}

test_the_keeper_is_sandboxed_and_out_of_the_tasks_sight() {
  start task 'ps; echo listed; sleep 900'
  eventually grep -q listed "$TMP/task/log"
  assert_lacks "$(<"$TMP/task/log")" slotwarden
  assert_contains "$(<"/proc/$(keeper task)/status")" $'Seccomp:\t2'
  stop task
  eventually prints '' keeper task
}
