# shellcheck shell=bash
# Quotas through the operator and the real API server. The policy itself is tested in tests/unit/negotiator.
exclusive
# shellcheck source=tests/support/operator.sh
source "$ROOT/tests/support/operator.sh"

setup() { prepare_api; }

group() { kubectl apply -f - <<<"{apiVersion: slotwarden.dev/v1alpha1, kind: QuotaGroup, metadata: {name: $1}, spec: $2}"; }
running_by_user() { kubectl get slotjobs -o json | jq -c '[.items | group_by(.spec.user)[] | map(.status.running) | add] | sort'; }

test_a_quota_of_5_between_two_users_runs_3_and_2_with_at_most_2_rejections() {
  local user job
  start_nodes --cpus 20
  group physics '{quota: {cpus: 5}}'
  for user in alice bob; do
    for job in {0..9}; do job_manifest "$user-$job" true "{cpus: 1, group: \"physics\", user: \"$user\"}"; done
  done | kubectl create -f -
  start_operator
  eventually prints '[2,3]' running_by_user
  await_job bob-9 '.status.waiting.reason == "GroupQuota"'
  await quotagroup/physics '.status | .quota.cpus == "5" and .use.cpus == "5" and (.submitters | length) == 2'
  assert_eq "$(count_live)" 5
  assert_between "$(metric slotwarden_rejections_total)" 0 2 rejections
}

test_a_group_takes_back_what_was_borrowed_and_the_borrower_is_not_blamed() {
  start_nodes --cpus 4
  group owner '{quota: {cpus: 2}}'
  group guest '{quota: {cpus: 2}, acceptSurplus: true}'
  start_operator --min-run-time 1s
  play borrower '{}' '{count: 10, group: "guest"}'
  await_job borrower '.status.running == 4'
  play claimant '{}' '{count: 10, group: "owner"}'
  await_job claimant '.status.running == 2'
  await_job borrower '.status | .running == 2 and .requeued == 2 and .failed == 0 and (.lastRequeue | startswith("Preempted"))'
  consistently 2 prints 6 count_events start
}

test_preemption_spares_a_task_that_has_ended_and_waits_for_its_companions() {
  local pod
  start_nodes --cpus 2
  group owner '{quota: {cpus: 2}}'
  group guest '{quota: {cpus: 0}, acceptSurplus: true}'
  start_operator --min-run-time 1s
  play borrower '{}' '{count: 2, group: "guest"}'
  eventually prints 2 count_running_pods
  pod=pod/$(job_pods borrower 0 | jq -r '.[0].metadata.name')
  kubectl patch "$pod" --subresource status --type merge -p "$(jq -n '{status: {containerStatuses:
    [{name: "task", state: {terminated: {exitCode: 0, finishedAt: (now | todate)}}}]}}')"

  # It needs both cores, so both tasks are chosen at once.
  play claimant '{}' '{cpus: 2, group: "owner"}'
  await_job borrower '.status.requeued > 0'
  object_is "$pod" '.metadata.annotations["slotwarden.dev/stop"] == null'
  kubectl patch "$pod" --subresource status --type merge -p '{"status": {"phase": "Succeeded"}}'
  await_job borrower '.status | .succeededTasks == "0" and .requeued == 1'
  await_job claimant '.status.running == 1'
}

count_running_pods() { kubectl get pods --field-selector status.phase=Running -o name | wc -l; }

test_past_use_survives_a_restart() {
  start_nodes --cpus 1
  start_operator
  play yesterday '{run: "2s"}' '{user: "heavy"}'
  await quotagroup/default '.status.submitters[0] | .running == 0 and .pastUse > 0'
  stop_process "$OPERATOR"
  play again '{}' '{user: "heavy"}'
  play newcomer '{}' '{user: "light"}'
  start_operator
  await_job newcomer '.status.running == 1'
  await_job again '.status.phase == "Idle"'
}

test_a_bad_group_is_reported_on_its_object_and_stops_nothing_else() {
  start_nodes
  group hen '{parent: egg, quota: {cpus: 1}}'
  group egg '{parent: hen, quota: {cpus: 1}}'
  group private '{quota: {cpus: 1}, namespaces: [elsewhere]}'
  start_operator
  play unknown '{}' '{group: "nosuch"}'
  play forbidden '{}' '{group: "private"}'
  play fine '{run: "10ms"}'
  await_phase fine Completed
  await_job unknown '.status.waiting.reason == "UnknownGroup"'
  await_job forbidden '.status.waiting.reason == "NamespaceNotAllowed"'
  await quotagroup/hen '.status.problem | tostring | contains("egg")'
}
