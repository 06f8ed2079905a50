# shellcheck shell=bash
# The verdict table on cgroup v2: runc with the cgroupfs driver, and containers in a pod's cgroup.

guest_options --systemd --swap 512

# verdicts_runc_systemd_test.sh always runs the whole table. These are the rows in which the pod's cgroup has a part.
long --except test_a_grandchild_outgrows_the_slot_and_the_shell_sleeps \
  test_shm_filled_by_writes_is_named \
  test_files_five_times_the_slot_are_not_counted_as_use \
  test_an_ancestor_that_runs_out_is_not_the_tasks_fault \
  test_a_pilot_runs_on_after_losing_a_worker_and_the_kill_is_reported \
  test_under_cap_a_task_keeps_to_its_cpus

# shellcheck source=tests/support/slots/guest.sh
source "$ROOT/tests/support/slots/guest.sh"
SHAPE=pod
