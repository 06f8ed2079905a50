# shellcheck shell=bash
# The verdict's sources on cgroup v2.

guest_options --systemd --swap 512

# shellcheck source=tests/support/slots/evidence.sh
source "$ROOT/tests/support/slots/evidence.sh"
