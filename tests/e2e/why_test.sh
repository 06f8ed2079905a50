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
