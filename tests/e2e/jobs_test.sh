# shellcheck shell=bash disable=SC2016 # the tasks' scripts are expanded in their containers
# The life of a job on the real node.

test_twenty_tasks_complete_each_index_once() {
  submit sweep 'echo "task $SLOT_TASK_INDEX"' '{count: 20}'
  kubectl wait --for=condition=Complete slotjob/sweep --timeout=150s
  assert_eq "$(job_logs sweep | sort -k2n | xargs)" "$(seq -f 'task %g' 0 19 | xargs)"
  job_is sweep '.status | .succeededTasks == "0-19" and .usage.tasks == 20 and .usage.cpuSeconds > 0'
  local table
  table=$(kubectl get slotjobs)
  assert_matches "$table" 'NAME +PHASE +IDLE +RUNNING +HELD +DONE +FAILED +REASON +AGE'
  assert_matches "$table" 'sweep +Completed +0 +0 +0 +20 +0 +Succeeded'
  eventually prints 0 eval 'job_pods sweep | jq "map(.metadata.finalizers[]?) | length"'
}

test_a_task_reads_its_own_slot_from_its_cgroup() {
  submit probe 'cd /sys/fs/cgroup
    cat memory.max cpu.weight 2>/dev/null || cat memory/memory.limit_in_bytes cpu*/cpu.shares
    ulimit -Hc; echo $SLOT_MEMORY_BYTES $SLOT_CPUS $OMP_NUM_THREADS; df -k /dev/shm | awk "END { print \$2 }"
    grep Seccomp: /proc/self/status | cut -f2; ls /var/run/secrets 2>/dev/null | wc -l' '{memory: "96Mi", cpus: 0.25}'
  await_phase probe Completed
  assert_eq "$(job_logs probe | xargs)" "100663296 25 0 100663296 0.25 1 98304 2 0"
}

test_a_task_that_outgrows_its_memory_is_held_and_completes_once_it_is_raised() {
  submit hog 'dd if=/dev/zero of=/dev/null bs=100M count=1; exit 0'
  kubectl wait --for=condition=Held slotjob/hog --timeout=90s
  job_is hog '.status.phase == "Held" and (.status.holds[0] |
    .tasks == "0" and .reason == "MemoryLimitExceeded" and .code == 34 and .subcode == 102)'
  assert_contains "$(job_field hog '.status.holds[0].message')" 64Mi "node $NODE" "Raise spec.memory"
  kubectl patch slotjob hog --type merge -p '{"spec": {"memory": "160Mi"}}'
  await_job hog '.status.phase == "Completed" and .status.holds == null'
}

test_a_job_too_large_for_any_node_waits_with_the_numbers_and_blocks_nobody() {
  submit giant true '{memory: "900Gi", priority: 10}'
  submit small true
  await_phase small Completed
  await_job giant '.status.phase == "Idle" and .status.waiting.reason == "TooLarge"'
  assert_matches "$(job_field giant .status.waiting.message)" '900Gi.*[0-9][MG]i'
  assert_eq "$(job_pods giant | jq length)" 0
}

test_items_reach_their_tasks_unchanged() {
  local items='["$(HOME); rm x", "naïve file.dat", "$$ $(SLOT_TASK_INDEX) \"q\" `id`"]' task
  submit listed 'printf %s "$SLOT_TASK_ITEM"' "{items: $items}"
  await_phase listed Completed
  for task in 0 1 2; do assert_eq "$(job_logs listed "$task")" "$(jq -r ".[$task]" <<<"$items")"; done
}

test_a_failing_task_is_retried_as_often_as_allowed() {
  submit flaky 'echo "no input" >/dev/termination-log; exit $((SLOT_TASK_INDEX * 3))' '{count: 2, retry: {failures: 1}}'
  kubectl wait --for=condition=Failed slotjob/flaky --timeout=90s
  job_is flaky '.status | .succeeded == 1 and .failures[0].tasks == "1" and .failures[0].exitCode == 3'
  assert_contains "$(job_field flaky '.status.failures[0].message')" "code 3" "no input"
  assert_eq "$(job_pods flaky 1 | jq length)" 2
}

test_a_task_that_exits_0_on_sigterm_is_not_taken_for_a_success() {
  submit polite 'trap "exit 0" TERM; echo up; sleep 600 & wait'
  eventually prints up job_logs polite
  kubectl delete pod -l slotwarden.dev/job=polite --wait=false
  await_job polite '.status | .requeued == 1 and .running == 1 and .succeeded == 0'
  eventually prints up job_logs polite

  kubectl patch slotjob polite --type merge -p '{"spec": {"hold": true}}'
  await_job polite '.status | .phase == "Held" and .holds[0].reason == "HeldByUser" and .holds[0].code == 1'
  kubectl patch slotjob polite --type merge -p '{"spec": {"hold": false}}'
  await_job polite '.status | .running == 1 and .succeeded == 0 and .held == 0'
}

test_a_task_past_its_runtime_is_held_until_the_limit_is_raised() {
  submit slow 'trap "exit 0" TERM; sleep 8 & wait' '{maxRuntime: "1s"}'
  await_job slow '.status.holds[0] | .reason == "RuntimeExceeded" and .code == 46'
  kubectl patch slotjob slow --type merge -p '{"spec": {"maxRuntime": "1h"}}'
  await_phase slow Completed
}

test_a_job_runs_after_another_even_if_that_is_deleted_when_it_finishes() {
  submit second true '{after: ["first"]}'
  await_job second '.status.waiting.reason == "DependencyMissing"'
  submit first true '{ttlSecondsAfterFinished: 0}'
  await_phase second Completed
  eventually not kubectl get slotjob first
  eventually prints '[]' job_pods first
}

test_a_cycle_in_after_is_named_and_can_be_broken() {
  submit hen true '{after: ["egg"]}'
  submit egg true '{after: ["hen"]}'
  await_job hen '.status.waiting | .reason == "DependencyCycle" and (.message | contains("hen -> egg -> hen"))'
  submit egg true
  await_phase hen Completed
}

test_deleting_a_namespace_ends_its_tasks_and_frees_their_slots() {
  local doomed=$NAMESPACE-doomed
  apply_owned <<<"{apiVersion: v1, kind: Namespace, metadata: {name: $doomed}}"
  job_manifest long 'sleep 600' '{count: 100, maxRunning: 2}' | kubectl -n "$doomed" apply -f -
  await "nodereport/$NODE" "[.status.slots[]? | select(.namespace == \"$doomed\")] | length == 2"
  kubectl delete namespace "$doomed" --timeout=90s
  await "nodereport/$NODE" "all(.status.slots[]?; .namespace != \"$doomed\")"
  await quotagroup/default "all(.status.submitters[]?; .namespace != \"$doomed\" or .running + .idle == 0)"
}

test_deleting_a_job_removes_its_pods() {
  submit doomed 'sleep 600' '{count: 2}'
  eventually prints 2 eval 'job_pods doomed | jq "map(select(.status.phase == \"Running\")) | length"'
  kubectl delete slotjob doomed --cascade=foreground --timeout=90s
  eventually prints '[]' job_pods doomed
}

test_a_further_container_shares_the_slot_and_does_not_outlive_a_failed_task() {
  submit paired 'exit 4' '.template.spec.containers += [.template.spec.containers[0] + {name: "helper", command: ["sleep", "600"]}]'
  await_job paired '.status.phase == "Failed" and .status.failures[0].exitCode == 4'
  assert_json "$(job_pods paired)" '.[0].spec.resources.limits.memory == "64Mi"'
}

test_a_job_with_a_volume_claim_runs() {
  mkdir "$TMP/data"
  echo payload >"$TMP/data/input"
  apply_owned <<EOT
apiVersion: v1
kind: PersistentVolume
metadata: {name: $NAMESPACE}
spec: {storageClassName: $NAMESPACE, capacity: {storage: 1Gi}, accessModes: [ReadWriteOnce], hostPath: {path: $TMP/data}}
EOT
  submit reader 'cat /data/input' '.template.spec |= (.volumes = [{name: "data", persistentVolumeClaim: {claimName: "data"}}] |
    .containers[0].volumeMounts = [{name: "data", mountPath: "/data"}])'
  await_job reader '.status.waiting | .reason == "Unschedulable" and (.message | contains("\"data\" not found"))'
  assert_eq "$(job_pods reader)" '[]'
  kubectl apply -f - <<EOT
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: data}
spec: {storageClassName: $NAMESPACE, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
EOT
  await_phase reader Completed
  assert_eq "$(job_logs reader)" payload
  job_is reader '.status.requeued == 0'
}
