# shellcheck shell=bash disable=SC2016
# Tests of the evidence that differs between cgroup versions. They run on this machine and in the guest.

# shellcheck source=tests/support/slots/containers.sh
source "$ROOT/tests/support/slots/containers.sh"

# The kernel prints at most ten OOM reports in five seconds for the whole machine, so these may need several tries.
named_by_the_kernel() {
  run "task$SRANDOM" "$DIES_AT_ONCE"
  verdict_is MemoryLimitExceeded '(.killedProcess | startswith("dd (pid ")) and (.message | contains("killed dd"))'
  assert_between "$(mebibytes peakMemory)" 24 32 "MiB in use at the kill"
}

test_the_killed_process_and_the_use_at_the_kill_come_from_the_kernel() { eventually named_by_the_kernel; }

judged_without_a_keeper() {
  local name=task$SRANDOM
  rm -f "$TMP/work/go"
  start "$name" "$AWAIT_GO; $1"
  kill -KILL "$(keeper "$name")"
  go
  finish "$name"
  verdict_is "$2"
}

test_a_kill_is_judged_rightly_after_the_keeper_has_died() {
  eventually judged_without_a_keeper "$DIES_AT_ONCE" MemoryLimitExceeded
}

# Replaces the task's keeper by a watcher that never looks by itself.
listen_instead() {
  kill -KILL "$(keeper task)"
  background listener "$BUILD/tests/listener" "$STATE_DIR" "$GROUP-task"
  eventually grep -q listening "$TMP/listener.log"
}

# announced SCRIPT JQ: the task's evidence comes to meet the condition.
announced() {
  start task "$AWAIT_GO; ($1); exec sleep 900" 'slot("oom-policy"; "KillProcess")'
  listen_instead
  go
  eventually jq -e "$2" "$STATE_DIR/evidence/$GROUP-task"
}

test_the_kernel_announces_a_kill() { announced "$DIES_AT_ONCE" '.limitKills > 0'; }

test_a_watcher_that_comes_late_adds_to_the_kills_already_noted() {
  start task "$(touch_memory 100); $AWAIT_GO; $(touch_memory 100); sleep 900" 'slot("oom-policy"; "KillProcess")'
  eventually grep -q '"limitKills":1' "$STATE_DIR/evidence/$GROUP-task"
  listen_instead
  go
  eventually grep -q '"limitKills":2,"oomKills":2' "$STATE_DIR/evidence/$GROUP-task"
}

test_the_kernel_announces_a_refused_fork() {
  policy '{"maxProcesses": 24}'
  announced "$FORKS_200" '.refusedForks > 0'
}

test_a_refused_fork_is_found_after_the_keeper_has_died() {
  policy '{"maxProcesses": 24}'
  judged_without_a_keeper "$FORKS_200" ProcessLimitExceeded
}

# fork_under_an_ancestors_limit [CMD...]: CMD runs before the forks.
fork_under_an_ancestors_limit() {
  local pids
  policy '{"maxProcesses": 4096}'
  start task "$AWAIT_GO; $FORKS_200"
  pids=$(cgroup_file task pids/pids.max pids.max)
  echo 24 >"${pids%/*}/../pids.max"
  "$@"
  go
  finish task
  assert_ne "$EXIT" 0 "the exit status"
  verdict_is Exited
}

kill_keeper() { kill -KILL "$(keeper task)"; }

test_a_fork_that_an_ancestors_limit_refuses_is_not_held_against_the_task() { fork_under_an_ancestors_limit; }
test_an_ancestors_limit_on_forks_is_told_apart_without_the_keeper_too() { fork_under_an_ancestors_limit kill_keeper; }

hide_kernel_log() { RUNTIME=(unshare --mount sh -c 'mount --bind /dev/null /dev/kmsg && exec runc "$@"' -); }

# The layout is that of crun under systemd.
test_the_limit_of_a_scope_around_the_container_is_its_own() {
  hide_kernel_log
  limit_cgroup "$GROUP/task.scope" $((31 << 20))
  run task "$GRANDCHILD_THEN_SLEEP" '.linux.cgroupsPath += ".scope/container"'
  assert_memory_verdict
}

# late_keeper NAME SCRIPT [CMD...]: CMD runs first, beside the container. Then the keeper sleeps through the container's end
# and the removal of its cgroup. It has no kernel log and there is no poststop, so the verdict rests on the counters that
# outlive the cgroup.
late_keeper() {
  hide_kernel_log
  local pid
  policy '{}'
  SHAPE=pod start "$1" "$AWAIT_GO; $2" 'del(.hooks.poststop)'
  # On v2 only the pod's counter outlives the container. In a real pod the sandbox makes that limit the first to trip.
  limit_cgroup "$GROUP/pod$GROUP-$1" $((31 << 20))
  pid=$(keeper "$1")
  "${@:3}"
  kill -STOP "$pid"
  go
  finish "$1"
  kill -CONT "$pid"
  eventually prints '' keeper "$1"
  VERDICT=$(<"$TMP/$1/verdict")
}

test_a_keeper_that_comes_too_late_still_knows_of_the_kill() {
  late_keeper task "$DIES_AT_ONCE"
  assert_memory_verdict
}

test_a_keeper_that_comes_too_late_does_not_take_the_removal_for_a_kill() {
  late_keeper task 'exit 137'
  verdict_is Exited
}

# The keeper repairs a setting just after it has read the counters, and at most every 2 s.
lose_a_sidecar() {
  local weight expected
  SHAPE=pod POD=task SLOT=16Mi run sidecar "$DIES_AT_ONCE" 'slot("container"; "task")'
  verdict_is MemoryLimitExceeded
  weight=$(cgroup_file task cpu/cpu.shares cpu.weight) expected=$(<"$weight")
  for _ in 1 2; do
    echo 7 >"$weight"
    eventually prints "$expected" cat "$weight"
  done
}

test_a_keeper_that_comes_too_late_does_not_count_a_sidecars_earlier_kill() {
  late_keeper task 'exit 0' lose_a_sidecar
  verdict_is Exited
}

test_an_earlier_containers_kill_is_not_counted_against_the_next() {
  SHAPE=pod POD=one
  policy '{}'
  run init "$DIES_AT_ONCE"
  assert_memory_verdict
  judged_without_a_keeper 'exit 137' Exited
}
