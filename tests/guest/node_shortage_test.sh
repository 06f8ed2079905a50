# shellcheck shell=bash
# A whole node runs out of memory, which only a guest may do.

guest_options --systemd --swap 512
exclusive

# shellcheck source=tests/support/slots/containers.sh
source "$ROOT/tests/support/slots/containers.sh"

test_when_the_node_runs_out_the_kernel_takes_the_task_and_it_is_not_blamed() {
  local available swap
  swap=$(swapon --show=NAME --noheadings)
  swapoff "$swap"
  defer swapon "$swap"
  SLOT=400Mi start task "$(hold_memory 300)"
  eventually grep -Eq '^anon 31[0-9]{7}' "$(cgroup_file task memory/ memory.stat)"
  available=$(awk '/^MemAvailable/ { print int($2 / 1024) }' /proc/meminfo)
  # The owner's process is the larger of the two, and must be the one to survive.
  dd if=/dev/zero of=/dev/null bs=$((available + 150))M count=1
  finish task
  assert_blameless NodeOutOfMemory
}
