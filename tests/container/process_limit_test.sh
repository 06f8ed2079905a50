# shellcheck shell=bash
# The limit on processes where no policy gives one.
# shellcheck source=tests/support/slots/containers.sh
source "$ROOT/tests/support/slots/containers.sh"

test_with_no_policy_a_task_may_have_a_quarter_of_the_nodes_processes() {
  local most
  most=$(sort -n /proc/sys/kernel/{pid_max,threads-max} | head -n 1)
  SLOT=256Mi start task "$FORKS_200; echo forked; $AWAIT_GO"
  assert_eq "$(setting task pids/pids.max pids.max)" $((most / 4))
  eventually grep -q forked "$TMP/task/log"
  go
  finish task
  verdict_is Exited
}

# A real quarter can be a million. So this runtime and its hook alone are shown a node with 96 ids.
test_with_no_policy_a_fork_loop_is_stopped_and_named() {
  echo 96 >"$TMP/pid_max"
  prepare task "$FORKS_200"
  # shellcheck disable=SC2016 # the inner shell's
  RUNTIME=(unshare --mount sh -c 'mount --bind "$0" /proc/sys/kernel/pid_max && exec runc "$@"' "$TMP/pid_max")
  launch task
  RUNTIME=(runc)
  finish task
  assert_ne "$EXIT" 0 "the exit status"
  verdict_is ProcessLimitExceeded '.processLimit == 24'
}
