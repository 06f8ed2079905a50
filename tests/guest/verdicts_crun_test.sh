# shellcheck shell=bash
# The verdict table on cgroup v2: crun with the systemd driver, which puts the processes in a cgroup beneath the scope.

guest_options --systemd --swap 512

# verdicts_runc_systemd_test.sh always runs the whole table. These are the rows in which the scope has a part.
long --except test_a_grandchild_outgrows_the_slot_and_the_shell_sleeps \
  test_a_limit_that_the_runtime_also_sets_is_still_the_tasks_own \
  test_an_ancestor_that_runs_out_is_not_the_tasks_fault \
  test_settings_that_the_runtime_undoes_are_put_back \
  test_cpu_time_divides_one_to_eight_however_many_processes_ask \
  test_under_cap_a_task_keeps_to_its_cpus

# shellcheck source=tests/support/slots/guest.sh
source "$ROOT/tests/support/slots/guest.sh"
RUNTIME=(crun --systemd-cgroup)
