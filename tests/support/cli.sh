# shellcheck shell=bash
# For tests of kubectl slot.

slot() { kubectl slot "$@"; }

# run_script NAME SCRIPT [FLAG...]: submits `sh -c SCRIPT` through `kubectl slot run`.
run_script() { slot run "$1" --image localhost/busybox:test --memory 64Mi --cpus 50m "${@:3}" -- sh -c "$2"; }

# exits STATUS CMD...: leaves what CMD printed in $OUTPUT.
exits() {
  attempt "${@:2}"
  [[ $STATUS == "$1" ]] || fail "'${*:2}' exited $STATUS, not $1: $OUTPUT"
}

# shows CMD...: CMD succeeds and fits 80 columns. Leaves its output in $OUTPUT, with runs of white space as one space.
shows() {
  exits 0 "$@"
  echo "$OUTPUT"
  assert_between "$(LC_ALL=C.UTF-8 wc -L <<<"$OUTPUT")" 1 80 "the width of '$*'"
  squeeze_output
}

squeeze_output() { OUTPUT=$(tr -s ' \n' '  ' <<<"$OUTPUT"); }

on_terminal() { TERM=xterm script --quiet --return --command "stty cols 80; ${*@Q}" /dev/null; }

file_has() { assert_contains "$(tr -s ' ' <"$1")" "${@:2}"; }

# For tests with no operator, which write the statuses that they show.

set_status() { kubectl patch "$1" --subresource status --type merge -p "$(jq -n "{status: ($2)}")"; }

# job_with NAME SPEC STATUS
job_with() {
  submit "$1" true "$2"
  set_status "slotjob/$1" "{observedGeneration: 1} + $3"
}

# cluster_object KIND NAME BODY STATUS
cluster_object() {
  jq -n "{apiVersion: \"slotwarden.dev/v1alpha1\", kind: \"$1\", metadata: {name: \"$2\"}} + $3" | apply_owned
  set_status "$1/$2" "$4"
}
