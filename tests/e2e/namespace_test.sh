# shellcheck shell=bash
# Tasks under LimitRanges and ResourceQuotas, with the real kubelet and quota controller.

limit_range() { kubectl apply -f - <<<"{apiVersion: v1, kind: LimitRange, metadata: {name: range}, spec: {limits: [$1]}}"; }

quota() {
  kubectl create quota room --hard="$1"
  await resourcequota/room '.status.used != null'
}

# completes_capped_at JOB CPU
completes_capped_at() {
  await_job "$1" '.status | .phase == "Completed" and .requeued == 0'
  assert_json "$(job_pods "$1")" ".[0] | .status.qosClass == \"Burstable\" and .spec.containers[0].resources.limits.cpu == \"$2\""
}

test_a_task_above_the_default_cpu_limit_runs() {
  limit_range '{type: Container, default: {cpu: 200m, memory: 256Mi}, max: {cpu: "4", memory: 2Gi}}'
  submit above true '.cpus = "500m" | .memory = "32Mi" | .template.spec.containers[0].resources.limits.cpu = "500m"'
  completes_capped_at above 500m
}

test_a_task_runs_under_a_quota_that_needs_a_cpu_limit() {
  quota requests.cpu=100m,requests.memory=32Mi,limits.cpu=100m,limits.memory=32Mi
  submit limited true '.cpus = "100m" | .memory = "32Mi" |
    .template.spec.containers[0].resources = ({cpu: "100m", memory: "32Mi"} | {requests: ., limits: .})'
  completes_capped_at limited 100m
}

test_a_task_and_its_sidecar_run_where_limits_must_equal_requests() {
  limit_range '{type: Container, default: {cpu: 100m, memory: 32Mi}, maxLimitRequestRatio: {cpu: 1, memory: 1}}'
  submit paired true '.cpus = "200m" | .template.spec |= (.initContainers =
    [.containers[0] + {name: "side", restartPolicy: "Always", command: ["sleep", "600"]}])'
  completes_capped_at paired 100m
}

test_a_task_that_outgrows_the_quota_is_held_alone_until_that_is_raised() {
  quota requests.memory=100Mi
  # shellcheck disable=SC2016 # for the task's shell
  submit hungry '[ $SLOT_TASK_INDEX != 1 ] || dd if=/dev/zero of=/dev/null bs=80M count=1' \
    '{count: 3, maxRunning: 1, retry: {memory: {factor: 2, max: "256Mi"}}}'
  await_job hungry '.status | .phase == "Held" and .succeededTasks == "0,2"'
  assert_contains "$(job_field hungry '.status.holds[0].message')" 128Mi "ResourceQuota room is 100Mi"
  kubectl patch resourcequota room --type merge -p '{"spec": {"hard": {"requests.memory": "128Mi"}}}'
  await_phase hungry Completed
}

test_the_pods_that_a_job_keeps_for_their_logs_do_not_use_up_a_quota_on_pods() {
  quota count/pods=1
  submit counted true '{count: 2}'
  await_phase counted Completed
}
