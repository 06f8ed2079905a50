# shellcheck shell=bash
# Each command of kubectl slot, for a person who has been given one of the chart's roles and nothing else.
source "$ROOT/tests/support/cli.sh"

# grant ROLE: to a user of the same name.
grant() {
  kubectl create rolebinding "$1" --clusterrole "slotwarden-$1" --user "$1"
  eventually kubectl auth can-i list slotjobs --as "$1"
}

# answers USER TEXT ARGUMENT...
answers() {
  exits 0 slot "${@:3}" --as "$1"
  assert_contains "$OUTPUT" "$2"
}

# reads_everything USER: of the jobs "done" and "long".
reads_everything() {
  answers "$1" '2 jobs' queue
  answers "$1" "$NODE" queue long
  answers "$1" 'first among' why long
  answers "$1" completed wait 'done'
  answers "$1" hello logs 'done' -f
  answers "$1" 'Next time' usage 'done'
  answers "$1" "$NODE" nodes
  answers "$1" "$NODE" nodes "$NODE"
  answers "$1" '"items"' quota -o json
  answers "$1" '0 failed' doctor
  exits 124 timeout 1 kubectl slot queue --watch --as "$1"
}

test_the_roles_edit_and_view_are_enough_for_the_plugin() {
  local command
  grant edit
  grant view
  run_script 'done' 'echo hello; sleep 1' --wait --as edit
  run_script long 'trap exit TERM; sleep 3600 & wait' --count 2 --max-running 1 --after 'done' --as edit
  await_job long '.status.waiting.reason == "MaxRunning"'
  reads_everything edit
  reads_everything view

  for command in 'hold long' 'release long --memory 1Gi' 'run more --image i --memory 64Mi'; do
    # shellcheck disable=SC2086 # the words of a command
    exits 1 slot $command --as view
    assert_contains "$OUTPUT" forbidden
  done
  answers edit held hold long
  answers edit released release long
  kubectl delete slotjob long --as edit
  for command in 'create pods' 'delete pods' 'create pods --subresource exec' 'get secrets' 'list pods -A'; do
    # shellcheck disable=SC2086 # the words of a command
    not kubectl auth can-i $command --as edit
  done
}
