# shellcheck shell=bash
# kubectl slot usage, on what real tasks have used.
source "$ROOT/tests/support/cli.sh"
long test_the_advice_covers_a_spike_between_samples_four_seconds_apart

# advice_covers_a_spike_after SECONDS: samples grow further apart as a task ages.
advice_covers_a_spike_after() {
  local next
  submit spike "sleep $1; dd if=/dev/zero of=/dev/null bs=300M count=1; sleep 2" '{memory: "512Mi", cpus: "100m"}'
  slot wait spike
  next=$(slot usage spike -o json | jq -r .memory.next | numfmt --from auto)
  assert_between "$next" $((300 << 20)) $((400 << 20)) "the advice"
}

test_the_advice_covers_a_short_spike() { advice_covers_a_spike_after 6; }
test_the_advice_covers_a_spike_between_samples_four_seconds_apart() { advice_covers_a_spike_after 34; }

test_usage_counts_an_evicted_attempt_and_a_held_one() {
  submit stopped 'dd if=/dev/zero of=/dev/shm/fill bs=1M count=30; trap exit TERM; sleep 1; echo filled; sleep 3600 & wait'
  eventually eval 'job_logs stopped | grep filled'
  kubectl delete pods --all
  eventually eval 'job_logs stopped | grep filled'
  slot hold stopped
  await_phase stopped Held
  assert_json "$(slot usage stopped -o json)" '.tasks == 0 and .attempts.count == 2 and .memory.next == "64Mi"'
  exits 0 slot usage
  squeeze_output
  assert_matches "$OUTPUT" 'stopped 0 64Mi 3[0-9.]+Mi'
}
