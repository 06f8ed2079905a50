# shellcheck shell=bash
# The verdict table for containers in a pod's cgroup under runc, on this machine's cgroup version.

# shellcheck source=tests/support/slots/table.sh
source "$ROOT/tests/support/slots/table.sh"
SHAPE=pod
