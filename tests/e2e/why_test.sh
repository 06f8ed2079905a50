# shellcheck shell=bash
# kubectl slot why on the real node, with only the roles that the chart gives a job's author.

setup() {
  kubectl create rolebinding author --clusterrole edit --user author >/dev/null
  eventually kubectl auth can-i get slotjobs --as author
}

why_as_author() { COLUMNS=200 kubectl slot why "$1" --as author; }

test_why_tells_an_author_that_a_job_is_too_large() {
  not kubectl get nodes --as author
  submit huge true '{memory: "900Gi"}'
  await_job huge '.status.waiting.reason == "TooLarge"'
  assert_contains "$(why_as_author huge)" TooLarge '1 with too little memory in all' 'of 900Gi needed' 'ask for at most'
}

test_why_explains_a_memory_hold_and_how_to_release_it() {
  submit hog 'dd if=/dev/zero of=/dev/shm/fill bs=1M count=200'
  await_phase hog Held
  assert_contains "$(why_as_author hog)" 'MemoryLimitExceeded (34/102)' 'kubectl slot release hog --memory 128Mi'
}

names_the_missing_image() {
  assert_matches "$(why_as_author typo)" 'Not started: task 0, (ErrImagePull|ImagePullBackOff).*localhost/busybx'
  assert_matches "$(kubectl slot queue typo)" '0 +(ErrImagePull|ImagePullBackOff)'
}

test_why_and_queue_name_a_missing_image_before_the_task_is_held() {
  kubectl slot run typo --image localhost/busybx:test --memory 64Mi --cpus 50m
  eventually names_the_missing_image
}

test_why_gives_no_place_in_line_to_a_job_that_its_group_shuts_out() {
  submit lost true '{group: "phsyics"}'
  await_job lost '.status.waiting.reason == "UnknownGroup"'
  assert_contains "$(why_as_author lost)" 'no QuotaGroup named phsyics' Remedy:
  assert_lacks "$(why_as_author lost)" 'In line:'
}

test_simulate_agrees_with_the_operator_on_the_real_node() {
  submit huge true '{memory: "900Gi"}'
  await_job huge '.status.waiting.reason == "TooLarge"'
  assert_json "$(kubectl get nodes,pods,slotwarden -o yaml | kubectl slot simulate -f - -o json)" \
    '[.waiting[] | [.job, .reason]] == [["huge", "TooLarge"]]'
}
