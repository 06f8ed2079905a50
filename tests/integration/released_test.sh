# shellcheck shell=bash
# The operator and the plugin carry on from what each release stored: the quick form of `hack/test upgrade`.
# tests/support/upgrade/scenario.sh describes the jobs, and tests/upgrade/capture the files.
exclusive
source "$ROOT/tests/support/upgrade/scenario.sh"
source "$ROOT/tests/support/upgrade/compare.sh"

# load FILE...: straight into etcd, because the API server would give each object a new UID, and pods' names and owners
# depend on their job's. Every time in them moves by the age of the capture.
load() {
  local key object
  jq -r --argjson age "$AGE" '
    walk(if type == "string" and test("^[0-9-]{10}T[0-9:]{8}Z$") then fromdate + $age | todate else . end) |
    {Node: "minions", Pod: "pods/batch", SlotJob: "slotwarden.dev/slotjobs/batch", NodeReport: "slotwarden.dev/nodereports",
     SlotPolicy: "slotwarden.dev/slotpolicies", QuotaGroup: "slotwarden.dev/quotagroups"}[.kind] + "/\(.metadata.name) \(tojson)"
  ' "$@" | tee "$TMP/loaded" | while read -r key object; do etcdctl put "/registry/$key" "$object" >/dev/null; done
}

# load_release COMMIT: leaves its objects, as they were loaded, in $TMP/objects.
load_release() {
  STORED=$ROOT/tests/upgrade/stored/$1
  [[ -d $STORED ]] || fail "nothing is saved for $1; run: hack/released capture $1"
  AGE=$((EPOCHSECONDS - $(<"$STORED/time")))
  prepare_api
  use_batch_namespace
  load "$STORED/nodes.jsonl"
  load "$STORED/objects.jsonl"
  cut -d ' ' -f 2- "$TMP/loaded" >"$TMP/objects"
}

operator_series() { curl -fsS "http://127.0.0.1:$OPERATOR_PORT/metrics" | series_of; }

# Prints "JOB TASK SIZE" for each start on the release's real node.
starts() {
  events start | awk -v node="$NODE" '$4 == node { print $5 }' | xargs -r kubectl get pods -o json |
    jq -r '.items[].metadata | .labels + .annotations | [.["slotwarden.dev/" + ("job", "task", "memory")]] | join(" ")'
}

every_field_and_json_key_survives() {
  start_operator
  rewrite_statuses
  assert_objects_kept "$TMP/objects"
  assert_past_use_kept "$TMP/objects"
  assert_nothing_missing "JSON keys" "$STORED/json-keys" json_keys "$BUILD/bin/kubectl-slot"
}

every_job_goes_on_to_its_end_with_the_same_metrics() {
  local until
  move_backoff 8
  until=$(backoff_end)
  start_operator
  eventually prints 6 metric 'slotwarden_tasks.*running'
  operator_series >"$TMP/series"
  load "$STORED/ended-pods.jsonl"
  background standin "$BUILD/tests/standin" --nodes 0 --prefix "$NODE"
  background standin "$BUILD/tests/standin" --nodes 0 --prefix sim-
  release_the_rest kubectl-slot
  assert_backoff_ends_on_time "$until"
  await_every_end
  starts >"$TMP/starts"
  assert_starts "$TMP/starts" "${STARTS_AFTER[@]}"
  assert_eq "$(count_events overlap)" 0 "the tasks that ran beside themselves"

  provoke_backoff second-probe other-
  eventually assert_nothing_missing metrics "$STORED/operator-metrics" eval "cat $TMP/series; operator_series"
}

for release in $("$ROOT/hack/released" list); do
  for check in every_field_and_json_key_survives every_job_goes_on_to_its_end_with_the_same_metrics; do
    eval "test_from_${release}_$check() { load_release $release; $check; }"
  done
done
