#!/bin/bash
# The time of `kubectl slot queue` over that of `kubectl get slotjobs`, on 20,000 jobs: medians of five runs each, in turn.
# needs: api
set -euo pipefail
source "$ROOT/tests/harness/assert.sh"
source "$ROOT/tests/harness/cluster.sh"
begin_test
enter_fresh_namespace

jobs=${SLOTWARDEN_BENCH_JOBS:-20000}

# Creates the jobs, each with a status as the operator writes it, over 16 connections.
fill() {
  kubectl proxy --unix-socket "$TMP/api.socket" >/dev/null &
  defer stop_process $!
  eventually test -S "$TMP/api.socket"
  job_manifest '' true '{count: 50}' | patch_all '?fieldManager=bench' application/apply-patch+yaml
  jq -n '{status: {phase: "Idle", observedGeneration: 1, idle: 50, running: 0, held: 0, succeeded: 0, failed: 0,
    waiting: {reason: "NoNodes", message: "No node has reported."}, conditions: [("Complete", "Failed", "Held", "Waiting") |
      {type: ., status: "False", reason: "NoNodes", message: "", lastTransitionTime: "2025-01-01T00:00:00Z"}]}}' |
    patch_all /status application/merge-patch+json
}

# patch_all SUFFIX CONTENT_TYPE: sends standard input to every job, under that job's name.
patch_all() {
  jq -r --argjson jobs "$jobs" --arg suffix "$1" --arg type "$2" --arg socket "$TMP/api.socket" '
    (range($jobs) | "job-\(.)") as $name | .metadata.name = $name | "next", "fail", "retry 3", "noproxy *", "request PATCH",
    "unix-socket \($socket | tojson)", "header \"Content-Type: \($type)\"", "data \(tojson | tojson)",
    "url http://localhost/apis/slotwarden.dev/v1alpha1/namespaces/\(env.NAMESPACE)/slotjobs/\($name)\($suffix)"' |
    tail -n +2 | curl --no-progress-meter --fail-early --parallel --parallel-max 16 --config - >/dev/null
}

# measure NAME CMD...: appends its milliseconds to $TMP/NAME.
measure() {
  local since=${EPOCHREALTIME/[.,]/}
  "${@:2}" >"$TMP/output"
  echo $(((${EPOCHREALTIME/[.,]/} - since) / 1000)) >>"$TMP/$1"
  assert_eq "$(grep -c '^job-' "$TMP/output")" "$jobs" "the jobs that '${*:2}' listed"
}

median() { sort -n "$TMP/$1" | sed -n 3p; }

echo "Creating $jobs jobs"
fill
measure warm-up kubectl get slotjobs
for _ in 1 2 3 4 5; do
  measure ours kubectl slot queue
  measure baseline kubectl get slotjobs
done
echo "kubectl slot queue    $(median ours) ms"
echo "kubectl get slotjobs  $(median baseline) ms"
awk -v ours="$(median ours)" -v baseline="$(median baseline)" 'BEGIN { printf "ratio %.2f\n", ours / baseline }'
