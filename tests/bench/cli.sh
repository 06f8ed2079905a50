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
  local url
  kubectl proxy --unix-socket "$TMP/api.socket" >/dev/null &
  defer stop_process $!
  eventually test -S "$TMP/api.socket"
  url=http://localhost/apis/slotwarden.dev/v1alpha1/namespaces/$NAMESPACE/slotjobs
  job_manifest '' true '{count: 50}' | jq -c '.metadata = {}' >"$TMP/job.json"
  jq -nc '{status: {phase: "Idle", observedGeneration: 1, idle: 50, running: 0, held: 0, succeeded: 0, failed: 0,
    waiting: {reason: "NoNodes", message: "No node has reported."}, conditions: [("Complete", "Failed", "Held", "Waiting") |
      {type: ., status: "False", reason: "NoNodes", message: "", lastTransitionTime: "2025-01-01T00:00:00Z"}]}}' >"$TMP/status.json"
  patch_all application/apply-patch+yaml "$TMP/job.json" "$url/job-[1-$jobs]?fieldManager=bench"
  patch_all application/merge-patch+json "$TMP/status.json" "$url/job-[1-$jobs]/status"
}

patch_all() {
  curl --silent --show-error --fail --fail-early --retry 3 --parallel --parallel-max 16 --noproxy '*' --unix-socket "$TMP/api.socket" \
    --request PATCH --header "Content-Type: $1" --data-binary "@$2" "$3" >/dev/null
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
