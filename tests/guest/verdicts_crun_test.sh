# shellcheck shell=bash
# The verdict table on cgroup v2: crun with the systemd driver, which puts the processes in a cgroup beneath the scope.

guest_options --systemd --swap 512

# shellcheck source=tests/support/slots/guest.sh
source "$ROOT/tests/support/slots/guest.sh"
RUNTIME=(crun --systemd-cgroup)
