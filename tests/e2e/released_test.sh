# shellcheck shell=bash
# What the quick form of the upgrade test (tests/integration/released_test.sh) cannot see without an agent.
source "$ROOT/tests/support/upgrade/compare.sh"

test_the_agent_serves_every_metric_of_every_release() {
  local release
  for release in $(hack/released list); do
    cp "tests/upgrade/stored/$release/agent-metrics" "$TMP/released"
    # Only a kernel with PSI measures stalls.
    [[ -e /proc/pressure/memory ]] || sed -i /^slotwarden_node_stall_ratio/d "$TMP/released"
    eventually assert_nothing_missing metrics "$TMP/released" metric_series agent
  done
}
