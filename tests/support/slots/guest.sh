# shellcheck shell=bash disable=SC2016
# The verdict table, and its rows that need a machine of their own: one with swap, and with systemd.

# shellcheck source=tests/support/slots/table.sh
source "$ROOT/tests/support/slots/table.sh"

# push_to_swap NAME: asks the kernel to take back more than the container has. Prints the bytes then in swap.
push_to_swap() {
  eventually grep -Eq '^anon [0-9]{8,}' "$(cgroup_file "$1" memory/ memory.stat)"
  echo 64M >"$(cgroup_file "$1" memory/ memory.reclaim)" 2>/dev/null || true
  setting "$1" memory/ memory.swap.current
}

test_a_task_uses_no_swap_unless_the_policy_allows_it() {
  assert_contains "$(slotwarden-hook --state-dir "$STATE_DIR" selftest)" "cgroup v2"
  SHAPE=bundle start forbidden "$(hold_memory 16)"
  assert_eq "$(push_to_swap forbidden)" 0 "bytes in swap"
  policy '{"swap": true}'
  SHAPE=bundle start allowed "$(hold_memory 16)"
  assert_ne "$(push_to_swap allowed)" 0 "bytes in swap"
}

test_settings_are_back_within_5_seconds_of_a_daemon_reload() {
  local cgroup weight
  policy '{"maxProcesses": 100}'
  start task 'sleep 900' 'slot("cpus"; "2") | .linux.resources = {memory: {limit: 268435456}, cpu: {shares: 4096}}'
  cgroup=$(cgroup_file task memory/ '') weight=$(cgroup_file task cpu/ cpu.weight)
  systemctl daemon-reload
  # Only under runc's systemd driver does systemd hold this very cgroup, and undo the hook's writes.
  if [[ ${RUNTIME[*]} == 'runc --systemd-cgroup' ]]; then
    eventually -t 5 grep -q '"repaired":true' "$STATE_DIR/evidence/$GROUP-task"
  fi
  eventually -t 5 prints $'33554432\n0\n1\n100\n200' cat "$cgroup"{memory.{max,swap.max,oom.group},pids.max} "$weight"
}
