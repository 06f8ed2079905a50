# shellcheck shell=bash disable=SC2034 # SHAPE and POD are for containers.sh
# kubelet starts a container again if containerd has forgotten that it ran. A task's program must not run twice.

# shellcheck source=tests/support/slots/containers.sh
source "$ROOT/tests/support/slots/containers.sh"

SHAPE=pod POD=one
ONCE='slot("start-once"; "true")'

# start_again SCRIPT [JQ]: runs the container "task" anew, with a termination file beside its first one.
start_again() {
  local file=$TMP/kubelet/pods/$GROUP-one/containers/task/4e5f6a7b
  : >"$file"
  prepare again "$1" "${2:-.} | slot(\"container\"; \"task\") | .annotations[\"io.kubernetes.cri.container-name\"] = \"task\" |
    (.mounts[] | select(.destination == \"/dev/termination-log\").source) = \"$file\""
  ln -sf "$file" "$TMP/again/verdict"
  launch again
  finish again
}

test_a_second_start_is_refused_with_the_verdict_of_the_first() {
  start task "$AWAIT_GO; echo last words >/dev/termination-log; exit 3" "$ONCE"
  eventually grep -q '"started":true' "$STATE_DIR/evidence/$GROUP-task"
  go
  finish task
  local first=$VERDICT
  start_again 'touch /tmp/twice' "$ONCE"
  assert_eq "$VERDICT" "$first" "the verdict"
  assert_contains "$VERDICT" '"started":true' "last words"
  not test -e "$TMP/work/twice"
}

test_a_first_start_that_still_runs_is_ended() {
  start task 'sleep 900' "$ONCE"
  eventually grep -q '"started":true' "$STATE_DIR/evidence/$GROUP-task"
  start_again 'touch /tmp/twice' "$ONCE"
  assert_contains "$VERDICT" '"started":true'
  finish task
  assert_eq "$EXIT" 137 "the first one's exit code"
  not test -e "$TMP/work/twice"
}

test_a_container_that_never_became_its_program_may_start_again() {
  prepare task 'touch /tmp/twice' "$ONCE"
  runtime create --bundle "$TMP/task" "$GROUP-task" </dev/null &>"$TMP/task/log"
  start_again 'echo ran' "$ONCE"
  assert_eq "$EXIT $LOG" "0 ran"
  not test -e "$TMP/work/twice"
}

test_a_plain_pods_container_may_restart() {
  run task true
  start_again 'echo ran'
  assert_eq "$EXIT $LOG" "0 ran"
}
