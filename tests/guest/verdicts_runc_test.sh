# shellcheck shell=bash
# The verdict table on cgroup v2: runc with the cgroupfs driver, and containers in a pod's cgroup.

guest_options --systemd --swap 512

# shellcheck source=tests/support/slots/guest.sh
source "$ROOT/tests/support/slots/guest.sh"
SHAPE=pod
