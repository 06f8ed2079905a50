# shellcheck shell=bash
# Resident memory with 20,000 jobs of 50 tasks waiting, beside kube-controller-manager with 20,000 suspended Jobs.
# needs: api
# builds: standin
# shellcheck source=tests/support/bench.sh
source "$ROOT/tests/support/bench.sh"

jobs=${1:-20000} quiet=30
prepare_api
start_nodes --nodes 10 --cpus 4 --no-kubelet

# create_many: standard input is one manifest, which is created under $jobs names.
create_many() {
  jq -c --argjson jobs "$jobs" '. as $job | range($jobs) as $n | $job | .metadata.name = "job-\($n)" |
    if .kind == "SlotJob" then .spec.user = "user-\($n % 100)" else . end' | split -n r/8 - "$TMP/part."
  printf '%s\n' "$TMP"/part.* | xargs -P 8 -n 1 kubectl create --validate=false -f >/dev/null
}

resident_mib() { awk '/^VmRSS/ { printf "%.1f\n", $2 / 1024 }' "/proc/$1/status"; }
cpu_ms() { awk -v hz="$(getconf CLK_TCK)" '{ print int(($14 + $15) * 1000 / hz) }' "/proc/$1/stat"; }
suspended() { kubectl get jobs --no-headers | grep -c Suspended; }

job_manifest job true '{count: 50, cpus: 1}' | create_many
start_operator
eventually -t 900 prints $((jobs * 50)) metric '^slotwarden_tasks'
# Settled: every job says why it waits, and the groups' status has caught up.
until writes=$(api_writes) && sleep 6 && ((writes == $(api_writes))); do :; done
cpu=$(cpu_ms "$OPERATOR")
sleep $quiet
cpu=$(($(cpu_ms "$OPERATOR") - cpu))
ours=$(resident_mib "$OPERATOR")
echo "Slotwarden: $ours MiB; $writes writes to settle, then $(($(api_writes) - writes)) writes and $cpu ms of CPU in $quiet s"
stop_process "$OPERATOR"
erase_keys slotwarden.dev/slotjobs/ pods/

job_manifest job true | jq '{apiVersion: "batch/v1", kind: "Job", metadata, spec: {suspend: true, completionMode: "Indexed",
  completions: 50, parallelism: 50, template: (.spec.template | .spec.restartPolicy = "Never")}}' | create_many
node-service start kube-controller-manager --kube-api-qps 100000 --kube-api-burst 100000 --controllers job-controller
eventually -t 900 prints "$jobs" suspended
sleep $quiet
theirs=$(resident_mib "$(node-service pid kube-controller-manager)")
echo "kube-controller-manager, the Job controller only: $theirs MiB"
echo "ratio $(quotient "$ours" "$theirs")"
