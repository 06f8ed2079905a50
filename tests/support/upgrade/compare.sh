# shellcheck shell=bash disable=SC2016 # jq has variables too
# What a release stores and shows, as lines that can be saved and compared. For the jobs of scenario.sh.

# Prints Slotwarden's objects and the tasks' pods, one a line.
stored_objects() { kubectl get slotwarden,pods -o json | jq -c '.items[] | del(.metadata.resourceVersion)'; }

# assert_objects_kept FILE: FILE is from stored_objects. changes.jq lists what may differ.
assert_objects_kept() {
  local changes
  stored_objects >"$TMP/objects-now"
  changes=$(jq -nr --slurpfile before "$1" --slurpfile after "$TMP/objects-now" -f "$ROOT/tests/support/upgrade/changes.jq")
  [[ -z $changes ]] || fail "stored objects have changed:"$'\n'"$changes"
}

# An operator leaves a status alone unless it has news, which would hide a field that it cannot read or write. So this
# edits every spec, undoes the edit, and waits until the operator has stored each status anew.
rewrite_statuses() {
  local jobs
  mapfile -t jobs < <(kubectl get slotjobs -o name)
  kubectl patch "${jobs[@]}" --type merge -p '{"spec": {"ttlSecondsAfterFinished": 86400}}'
  kubectl patch slotpolicy site --type merge -p '{"spec": {"priority": 1}}'
  kubectl patch quotagroup physics --type merge -p '{"spec": {"quota": {"memory": "2Gi"}}}'
  await quotagroup/physics '.status.quota.memory == "2Gi"'
  kubectl patch "${jobs[@]}" --type merge -p '{"spec": {"ttlSecondsAfterFinished": null}}'
  kubectl patch slotpolicy site --type merge -p '{"spec": {"priority": 0}}'
  kubectl patch quotagroup physics --type merge -p '{"spec": {"quota": {"memory": "1Gi"}}}'
  await quotagroup/physics '.status.quota.memory == "1Gi"'
  eventually statuses_are_current
}

statuses_are_current() {
  assert_json "$(kubectl get slotjobs,slotpolicies -o json |
    jq -c '[.items[] | select(.status.observedGeneration != .metadata.generation).metadata.name]')" '. == []'
}

# assert_past_use_kept FILE: alice has run nothing since FILE was made, so her past use has only decayed.
assert_past_use_kept() {
  local reading='select(.metadata.name == "physics").status |
    {at: (.asOf | fromdate), use: (.submitters[] | select(.user == "alice").pastUse)}'
  assert_json "[$(jq -c "$reading" "$1"), $(field quotagroup/physics "$reading")]" '. as [$old, $new] |
    $new.at > $old.at and ($new.use / $old.use / pow(0.5; ($new.at - $old.at) / 86400) - 1 | fabs) < 0.001'
}

# assert_nothing_missing WHAT RELEASED_FILE CMD...: CMD prints every line of the file, and perhaps more.
assert_nothing_missing() {
  local missing
  [[ -s $2 ]] || fail "$2 lists no $1"
  "${@:3}" >"$TMP/lines-now"
  missing=$(comm -23 <(sort -u "$2") <(sort -u "$TMP/lines-now"))
  [[ -z $missing ]] || fail "the release has $1 that are now missing:"$'\n'"$missing"
}

# For `simulate`: one job that fits, and one for which physics must give back what it would then have borrowed.
what_if() {
  job_manifest small true
  echo ---
  job_manifest wide true "{cpus: \"750m\", template: {spec: {nodeSelector: {\"kubernetes.io/hostname\": \"$NODE\"}}}}"
  echo ---
  field "node/$NODE" '.status.allocatable.cpu = "1"'
  echo ---
  field quotagroup/physics '.spec.quota.cpus = "0"'
}

# json_keys PLUGIN: prints "COMMAND: PATH TYPE" for all that the plugin prints as JSON.
json_keys() {
  local command flags status
  kubectl get nodes,pods,slotwarden -o yaml >"$TMP/cluster.yaml"
  what_if >"$TMP/what-if.yaml"
  for command in queue 'queue --held' 'queue grown' why\ {idle,parked,queued,dependent,held,paused,failed,succeeds,done} \
    usage usage\ {done,grown} nodes "nodes $NODE" quota doctor simulate run; do
    case $command in
      simulate) flags=(-f "$TMP/cluster.yaml" -f "$TMP/what-if.yaml" --min-run-time 0s) ;;
      run) flags=(pi --image perl --memory 200Mi --count 3 --retries 1 --max-memory 1Gi --after 'done' --dry-run) ;;
      *) flags=() ;;
    esac
    status=0
    # shellcheck disable=SC2086 # a command is several words
    "$1" $command "${flags[@]}" -o json >"$TMP/output.json" || status=$?
    # doctor finds fault with simulated nodes.
    [[ $status == 0 || $command:$status == doctor:1 ]] || fail "'$1 $command' exited $status"
    # Some commands pass objects on whole, and managedFields are the API server's business.
    jq -r --arg command "$command" 'paths as $path | select($path | any(. == "managedFields") | not) |
      "\($command): \($path | map(if type == "number" then "[]" else ".\(.)" end) | add) \(getpath($path) | type)"' "$TMP/output.json"
  done | sort -u
}

# Turns a scrape into "NAME TYPE" and "NAME{LABELS}". A label keeps its value if that is one of a fixed set.
series_of() {
  sed -nE 's/^# TYPE //p; /^slotwarden_/ { s/ [^ ]+$//; s/\b(code|group|le|reason|resource|verb)="[^"]*"/\1/g; p }' | sort -u
}

# metric_series operator|agent: of the chart's pods.
metric_series() {
  local address
  for address in $(kubectl -n slotwarden get pods -l "app.kubernetes.io/component=$1" -o jsonpath='{.items[*].status.podIP}'); do
    curl -fsS "http://$address:8080/metrics"
  done | series_of
}
