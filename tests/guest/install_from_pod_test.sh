# shellcheck shell=bash
# The chart was installed while the guest started. This looks at how its agent restarted containerd.

guest_options --systemd --swap 512 --cluster

test_the_agent_had_systemd_restart_containerd() {
  # After a signal systemd would have started it again too, but would count that.
  assert_eq "$(systemctl show --value --property NRestarts containerd)" 0
  assert_ne "$(systemctl show --value --property ActiveExitTimestampMonotonic containerd)" 0 "when it was last stopped"
  await "nodereport/$NODE" .status.hook.ready
}
