# shellcheck shell=bash
# The chart as text. tests/e2e installs it.

render() { helm template slotwarden charts/slotwarden --namespace slotwarden --kube-version 1.34.0 "$@" 2>"$TMP/helm.log"; }

test_the_chart_passes_lint_with_everything_on_and_has_the_projects_version() {
  helm lint --strict --kube-version 1.34.0 charts/slotwarden \
    --set helmHooks=true,monitoring.podMonitor.enabled=true,monitoring.alerts.enabled=true,monitoring.dashboard.enabled=true
  assert_contains "$(helm show chart charts/slotwarden)" "appVersion: $(<VERSION)" "version: $(<VERSION)"
  assert_contains "$(render)" "image: \"localhost/slotwarden:$(<VERSION)\""
}

test_the_schema_names_a_wrong_value() {
  local setting name
  for setting in operator.replica=1 operator.minRunTime=10 installer.restart=yes installer.directory=opt/x \
    installer.directory=/run/slotwarden/x installer.configureContainerd=no image.digest=abc agent.maxUnavailable=0; do
    assert_fails render --set "$setting"
    name=${setting%=*}
    assert_contains "$(<"$TMP/helm.log")" schema "${name#*.}"
  done
}

test_values_reach_every_pod() {
  local digest manifests
  digest=sha256:$(printf %064d 0)
  printf '\xef\xbb\xbfoperator:\r\n  maxStoppedTasks: 20000\r\nimage:\r\n  pullSecrets: [key]' >"$TMP/values.yaml"
  manifests=$(render --values "$TMP/values.yaml" --set "image.repository=example.org/sw,image.digest=$digest" \
    --set installer.configureContainerd=false,helmHooks=true)
  assert_contains "$manifests" --max-stopped-tasks=20000
  assert_eq "$(grep -o 'image: ".*' <<<"$manifests" | sort -u)" "image: \"example.org/sw@$digest\""
  assert_eq "$(grep -c 'name: "key"' <<<"$manifests")" "$(grep -c '^ *nodeSelector: {"kub' <<<"$manifests")" "pods with the secret"
  assert_eq "$(grep -c -e --configure-containerd=false <<<"$manifests")" 2
}

test_the_output_of_helm_template_has_no_hook_for_kubectl_to_start() {
  assert_lacks "$(render)" helm.sh/hook slotwarden-restore slotwarden-uninstall slotwarden-test
  assert_contains "$(render --set helmHooks=true)" slotwarden-restore slotwarden-uninstall slotwarden-test
}

test_the_pool_can_be_closed_to_ordinary_users() {
  assert_contains "$(render)" system:authenticated aggregate-to-edit
  assert_lacks "$(render --set-json 'rbac.poolReaders=[]' --set rbac.aggregate=false)" system:authenticated aggregate-to-
}

test_the_disruption_budget_can_be_asked_for_where_no_nodes_are_known() {
  assert_lacks "$(render)" PodDisruptionBudget
  assert_contains "$(render --set operator.disruptionBudget=true)" PodDisruptionBudget
}

test_placeholders_are_off_until_asked_for_and_select_the_agents_nodes() {
  assert_lacks "$(render)" --placeholder pods/status
  assert_contains "$(render --set autoscaling.placeholders=9,agent.nodeSelector.pool=batch)" --placeholders=9 pods/status \
    "--placeholder-image=localhost/slotwarden:$(<VERSION)" node-label=pool=batch node-label=kubernetes.io/os=linux
  assert_lacks "$(render --set autoscaling.placeholders=9)" --new-nodes-use-nri
  assert_contains "$(render --set autoscaling.placeholders=9,installer.mode=nri)" --new-nodes-use-nri
}

test_the_alerts_fire_when_they_should() {
  promtool check rules charts/slotwarden/files/alerts.yaml
  promtool test rules tests/integration/alerts.promtool.yaml
}
