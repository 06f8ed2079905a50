# shellcheck shell=bash
# Where tasks go among three real nodes of 2Gi each.
# shellcheck source=tests/support/several_nodes.sh
source "$ROOT/tests/support/several_nodes.sh"
exclusive

setup() { await_open_nodes; }

# occupy NODE: a process that Kubernetes knows nothing of holds 1Gi there, until `vacate NODE`.
occupy() {
  # shellcheck disable=SC2016 # for the shell on the node
  background "$1" on_node "$1" bash -c 'mkfifo "$0.pipe"; echo $$ >"$0.pid"
    exec dd if=/dev/zero bs=1G count=1 iflag=fullblock 1<>"$0.pipe"' "$TMP/$1"
  defer vacate "$1"
  eventually has_under_1gi_free "$1"
}

vacate() {
  [[ -e $TMP/$1.pid ]] || return 0
  on_node "$1" kill "$(<"$TMP/$1.pid")"
  rm "$TMP/$1.pid"
}

has_under_1gi_free() {
  assert_between "$(field "nodereport/$1" .status.memory.available | numfmt --from auto)" 0 $((1 << 30)) "free bytes"
}

test_a_task_goes_where_its_memory_is_really_free() {
  occupy local
  occupy local-2
  submit_waiting large '{count: 2, memory: "1Gi"}'
  await_starts large 1
  await_job large '.status | .running == 1 and .idle == 1 and (.waiting | tostring | contains("memory"))'
  prints local-3 starts_of large

  vacate local-2
  await_starts large 2
  let_end large
  await_phase large Completed
  prints 'local-3 local-2' starts_of large
  job_is large '.status.requeued == 0'
}

half_of_the_pool() {
  apply_owned <<EOT
{apiVersion: slotwarden.dev/v1alpha1, kind: QuotaGroup, metadata: {name: $1},
 spec: {quota: {cpus: 50%}, acceptSurplus: true}}
EOT
}

# Two tasks fill a node.
test_a_group_takes_back_its_half_of_the_pool_by_preemption() {
  local cpus
  cpus="$(($(field node/local .status.allocatable.cpu) * 450))m"
  half_of_the_pool borrowers
  half_of_the_pool owners
  start_waiting borrower 6 "{cpus: \"$cpus\", group: \"borrowers\"}"

  start_waiting owner 3 "{cpus: \"$cpus\", group: \"owners\"}"
  await_job borrower '.status | .running == 3 and .idle == 3 and .requeued == 3 and .succeeded == 0 and
    (.lastRequeue | startswith("Preempted"))'

  let_end owner
  await_starts borrower 9
  let_end borrower
  await_job owner '.status | .phase == "Completed" and .requeued == 0'
  await_job borrower '.status | .phase == "Completed" and .requeued == 3'
  assert_eq "$(ends_of borrower | wc -w)" 6 "the number of tasks that came to their own end"
}
