# shellcheck shell=bash
# The verdict table for plain OCI bundles under runc, on this machine's cgroup version.

# shellcheck source=tests/support/slots/table.sh
source "$ROOT/tests/support/slots/table.sh"
