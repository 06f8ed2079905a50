# shellcheck shell=bash
# Upgrades a busy cluster from $RELEASE to the working tree: first the operator, then the agent.
# The tests are the steps of that one upgrade, so each needs those before it.
exclusive
time_limit 900
source "$ROOT/tests/support/upgrade/scenario.sh"
source "$ROOT/tests/support/upgrade/compare.sh"

CONFIG=/etc/containerd/config.toml

setup_file() {
  use_batch_namespace
  install_release
  leave_work
  stored_objects >"$FILE_TMP/objects"
  json_keys "$RELEASE/kubectl-slot" >"$FILE_TMP/json-keys"
  metric_series operator | sort -u - "$FILE_TMP/metrics-at-backoff" >"$FILE_TMP/operator-metrics"
  metric_series agent >"$FILE_TMP/agent-metrics"
  node-service pid containerd >"$FILE_TMP/containerd.pid"
  load_image_as "$BUILD/images/slotwarden.tar" new
}

setup() { use_batch_namespace; }

upgrade() { helm upgrade slotwarden charts/slotwarden --namespace slotwarden --set image.tag=new "$@"; }

# runs_image operator|agent TAG: all of its pods do, and are ready.
runs_image() {
  assert_json "$(kubectl -n slotwarden get pods -l "app.kubernetes.io/component=$1" -o json |
    jq -c '[.items[] | [.spec.containers[0].image, .status.containerStatuses[0].ready]] | unique')" \
    ". == [[\"localhost/slotwarden:$2\", true]]"
}

set_agents_update_strategy() {
  kubectl -n slotwarden patch daemonset slotwarden-agent -p "{\"spec\": {\"updateStrategy\": {\"type\": \"$1\"}}}"
}

# assert_new_tasks_are_judged SUFFIX: under the release's policy.
assert_new_tasks_are_judged() {
  local here="{template: {spec: {nodeSelector: {\"kubernetes.io/hostname\": \"$NODE\"}}}}"
  submit "fits-$1" 'ulimit -n' "$here"
  submit "hungry-$1" "$NEEDS_100MI; exit 0" "$here"
  await_phase "fits-$1" Completed
  assert_eq "$(job_logs "fits-$1")" 4096 "the limit on open files"
  await_job "hungry-$1" '.status.holds[0] | .code == 34 and .subcode == 102'
  kubectl delete slotjob "fits-$1" "hungry-$1" --cascade=foreground
}

test_helm_upgrades_the_operator_with_the_values_that_the_release_stored() {
  # A large pool's rollout is long. This keeps the node at its start.
  set_agents_update_strategy OnDelete
  upgrade --reuse-values
  eventually -t 180 runs_image operator new
  runs_image agent released
}

test_every_stored_field_survives_and_the_back_off_stays_in_force() {
  rewrite_statuses
  assert_objects_kept "$FILE_TMP/objects"
  assert_past_use_kept "$FILE_TMP/objects"
  assert_starts $SHARED/starts "${STARTS_BEFORE[@]}"
}

test_both_plugins_print_every_json_key_that_the_release_did() {
  assert_nothing_missing "JSON keys" "$FILE_TMP/json-keys" json_keys "$RELEASE/kubectl-slot"
  assert_nothing_missing "JSON keys" "$FILE_TMP/json-keys" json_keys "$BUILD/bin/kubectl-slot"
  metric_series operator >"$FILE_TMP/new-operator-metrics"
}

test_the_old_agent_runs_new_tasks_for_the_new_operator() {
  assert_new_tasks_are_judged early
  runs_image agent released
}

test_running_tasks_keep_their_verdicts_under_the_old_agent() {
  open_gate 0
  await_job succeeds '.status | .succeededTasks == "0" and .running == 1'
  await_job overflows '.status | .running == 1 and (.holds | map([.tasks, .code, .subcode])) == [["0", 34, 102]]'
  await_report '.slots | length == 4'
  runs_image agent released
}

test_the_new_agent_takes_over_the_old_slot_records() {
  eventually object_is quotagroup/physics '.status.use.cpus == "50m"'
  eventually object_is quotagroup/default '.status.use.cpus == "150m"'
  stored_objects >"$TMP/objects"
  cp -r /run/slotwarden/{slots,claims,policy.json} "$TMP"

  set_agents_update_strategy RollingUpdate
  upgrade --reset-values --values "$RELEASE/chart/values.yaml" --wait
  eventually -t 180 runs_image agent new
  await_report ".hook.ready and (.time | fromdate) > $EPOCHSECONDS"
  cmp /opt/slotwarden/bin/slotwarden-hook "/proc/$(agent_pid)/root/usr/bin/slotwarden-hook"
  assert_objects_kept "$TMP/objects"
  diff -r "$TMP/slots" /run/slotwarden/slots
  diff -r "$TMP/claims" /run/slotwarden/claims
  assert_json "$(jq -s . "$TMP/policy.json" /run/slotwarden/policy.json)" '.[1] * .[0] == .[1]'
  assert_eq "$(agent_metric slotwarden_node_slots)" 4 "the new agent's slots"
  disturb_weight 88
}

test_running_tasks_keep_their_verdicts_and_the_others_go_on_to_their_end() {
  open_gate 1
  release_the_rest released_slot
  await_every_end
  assert_contains "$(job_field overflows '.status.holds[0].message')" 64Mi "$NODE"
  await_report '.slots == []'
  eventually prints '' find /run/slotwarden/{slots,claims,evidence} -type f
}

test_the_back_off_ends_at_its_time() {
  local until
  job_is parked '.status.phase == "Idle"'
  stop_operator
  move_backoff 30
  until=$(backoff_end)
  resume_operator
  assert_backoff_ends_on_time "$until"
}

test_no_task_was_lost_or_ran_twice() { assert_starts $SHARED/starts "${STARTS_BEFORE[@]}" "${STARTS_AFTER[@]}"; }

test_every_released_metric_is_served_with_its_labels() {
  provoke_backoff second-probe other-
  await_phase second-probe Completed
  metric_series operator >>"$FILE_TMP/new-operator-metrics"
  assert_nothing_missing metrics "$FILE_TMP/operator-metrics" cat "$FILE_TMP/new-operator-metrics"
  assert_nothing_missing metrics "$FILE_TMP/agent-metrics" metric_series agent
}

test_containerd_was_not_restarted_and_its_configuration_works_when_it_is() {
  assert_eq "$(node-service pid containerd)" "$(<"$FILE_TMP/containerd.pid")" "containerd's process"
  node-service restart containerd
  await_report .hook.ready
  assert_new_tasks_are_judged late
}

test_the_released_examples_end_as_they_say() {
  local job
  kubectl delete slotjobs --all --cascade=foreground
  # The examples would take any node.
  kill "$(<"$FILE_TMP/standin.pid")"
  kubectl delete --ignore-not-found {node,nodereport}/{sim,other}-{0,1}
  kubectl apply -f "$RELEASE/examples"
  await slotpolicy/desktops '.status.nodes == 0'
  await quotagroup/hep '.status | .problem == null and .quota.cpus != "0" and .quota.cpus != null'
  await_job gpu '.status.waiting.message | tostring | contains("nvidia.com/gpu")'
  await_job hungry '.status.holds[0].reason == "MemoryLimitExceeded"'
  for job in $(kubectl get slotjobs -o name | grep -v '/gpu$\|/hungry$'); do released_slot wait "$job" --timeout 3m; done
  job_is growing '.status.grown == [{memory: "256Mi", tasks: 1}]'
  assert_contains "$(job_logs pilot)" "lost a worker"
}

test_the_released_plugin_does_its_work() {
  assert_contains "$(released_slot why hungry)" MemoryLimitExceeded
  released_slot release hungry --memory 128Mi
  await_phase hungry Completed
  released_slot hold gpu
  await_phase gpu Held
  released_slot run greeting --image localhost/busybox:test --memory 64Mi --cpus 50m --wait -- echo hello
  assert_eq "$(released_slot logs greeting)" hello
  assert_contains "$(released_slot queue)" greeting Completed
  assert_contains "$(released_slot usage)" growing
  assert_contains "$(released_slot nodes)" "$NODE"
  assert_contains "$(released_slot quota)" physics hep
  eventually released_slot doctor
}

test_uninstall_takes_out_what_the_release_put_into_containerds_configuration() {
  not cmp $CONFIG /run/node/containerd.original
  helm uninstall slotwarden --namespace slotwarden
  cmp $CONFIG /run/node/containerd.original
  test ! -e /opt/slotwarden
}
