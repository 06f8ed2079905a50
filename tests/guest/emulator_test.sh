# shellcheck shell=bash
# The guest itself is steady.

# No other file has these options, so the boot is its own. After another test's cap the kernel might have nothing to patch.
guest_options --memory 512

# The first cap makes the kernel patch the scheduler's code, and the last one's removal patches it back. Meanwhile the
# other CPU runs that code as often as it can.
test_the_kernel_survives_cpu_caps_being_switched_on_and_off() {
  local round cgroup=/sys/fs/cgroup/capped
  mkdir $cgroup
  defer rmdir $cgroup
  background switcher taskset --cpu-list 1 sh -c 'dd if=/dev/zero bs=4k | dd of=/dev/null bs=4k'
  taskset --cpu-list --pid 0 $BASHPID
  for ((round = 0; round < 400; round++)); do
    echo 50000 >$cgroup/cpu.max
    echo max >$cgroup/cpu.max
  done
  prints 'max 100000' cat $cgroup/cpu.max
}
