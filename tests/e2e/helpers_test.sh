# shellcheck shell=bash disable=SC2016
# Pods with more than one container: which of them is the task, and what the others' ends mean for it.

# shellcheck source=tests/support/slots/jobs.sh
source "$ROOT/tests/support/slots/jobs.sh"
# shellcheck source=tests/support/mesh.sh
source "$ROOT/tests/support/mesh.sh"

test_a_container_that_is_injected_first_is_not_taken_for_the_task() {
  inject_first '{"name": "proxy", "image": "localhost/busybox:test", "command": ["echo", "proxy"]}'
  submit job 'echo task; exit 4'
  await_job job '.status.finishTime != null'
  object_is "$(pod_of job)" '.spec.containers[0].name == "proxy"'
  job_is job '.status.failures[0].exitCode == 4'
  prints task kubectl slot logs job
}
