# shellcheck shell=bash
# The verdict table on cgroup v2: runc with the systemd driver.

guest_options --systemd --swap 512

# shellcheck source=tests/support/slots/guest.sh
source "$ROOT/tests/support/slots/guest.sh"
RUNTIME=(runc --systemd-cgroup)
