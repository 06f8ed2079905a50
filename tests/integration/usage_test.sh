# shellcheck shell=bash
# What kubectl slot says of use and of failures, from statuses that each test writes.
source "$ROOT/tests/support/cli.sh"

completed='phase: "Completed", succeeded: 1, succeededTasks: "0"'

test_usage_advises_from_the_high_water_mark_and_warns_without_one() {
  local usage='tasks: 1, runSeconds: 36, peakMemory: "1Mi", largestSlot: "512Mi"'
  job_with bounded '{memory: "512Mi"}' "{$completed, usage: {$usage, highWaterMemory: \"302Mi\", highWaterAttempts: 1}}"
  shows slot usage bounded
  assert_contains "$OUTPUT" 'memory 512Mi 1Mi 41%' "302Mi the kernel's high-water mark" 'or page cache' '--memory 368Mi'

  job_with sampled '{memory: "512Mi"}' "{$completed, usage: {$usage}}"
  shows slot usage sampled
  assert_contains "$OUTPUT" 'memory 512Mi 1Mi - ' 'missing for 1 of 1 attempt' 'less memory is not advised' '--memory 512Mi'
  exits 0 slot usage
  squeeze_output
  assert_contains "$OUTPUT" 'bounded 1 512Mi 1Mi 302Mi 41% 368Mi' 'for 1 job the need for memory has no upper bound'
  assert_json "$(slot usage -o json)" '[.items[].memory | [.next, has("warning")]] == [["368Mi", false], ["512Mi", true]]'
}

test_usage_counts_other_attempts_and_leaves_the_keys_of_finished_tasks_to_those() {
  job_with moved '{cpus: 1}' "{$completed, usage: {tasks: 1, runSeconds: 10, cpuSeconds: 1, peakMemory: \"10Mi\",
    otherAttempts: {count: 2, runSeconds: 30, cpuSeconds: 29, peakMemory: \"40Mi\"}}}"
  shows slot usage moved
  assert_contains "$OUTPUT" '2 attempts that ended in a requeue, a retry or a hold ran for 30s' 'memory 64Mi 40Mi' 'cpus 1 750m'
  assert_json "$(slot usage moved -o json)" '[.tasks, .memory.peak, .cpus.used, .cpus.next] == [1, "10Mi", "100m", "750m"] and
    .attempts == {count: 3, runTime: "40s", cpuTime: "30s", cpus: "750m", peakMemory: "40Mi"}'
}

test_why_and_release_do_not_pass_a_size_that_tasks_have_outgrown() {
  job_with large '{memory: "8Gi"}' '{phase: "Idle", idle: 1, usage: {tasks: 0, exceededMemory: "4Gi"},
    waiting: {reason: "InsufficientResources", message: "m", remedy: "ask for at most 3Gi memory"}}'
  shows slot why large --as "$(only_jobs_reader)"
  assert_contains "$OUTPUT" 'Memory: tasks were killed for memory in 4Gi, so keep it above that'

  job_with grown . '{phase: "Held", held: 1, holds: [{tasks: "0", reason: "MemoryLimitExceeded", code: 34, limit: "256Mi"}]}'
  shows slot why grown
  assert_contains "$OUTPUT" '--memory 512Mi'
  exits 0 slot release grown --memory 128Mi
  assert_contains "$OUTPUT" 'get no more than before' 'above 256Mi'
}

# Prints a user to whom `why` shows the stored reason, since they cannot read the pool.
only_jobs_reader() {
  kubectl create role reader --verb get,list --resource slotjobs >/dev/null
  kubectl create rolebinding reader --role reader --user reader >/dev/null
  eventually kubectl auth can-i list slotjobs --as reader
  echo reader
}

test_a_failure_with_exit_code_0_is_called_a_stop_by_kubelet() {
  local command
  job_with probed . '{phase: "Failed", failed: 1, failures: [{tasks: "0", exitCode: 0, message: "Its probe failed."}]}'
  for command in why queue wait; do
    attempt slot $command probed
    assert_contains "$OUTPUT" 'Failed: task 0, stopped by kubelet' 'Its probe failed.'
    assert_lacks "$OUTPUT" 'exit code'
  done
}
