# shellcheck shell=bash disable=SC2016
# Installing with installer.mode=nri, changing the mode, and what depends on containerd's configuration.

# shellcheck source=tests/support/cli.sh
source "$ROOT/tests/support/cli.sh"
# shellcheck source=tests/support/nri.sh
source "$ROOT/tests/support/nri.sh"

exclusive
long
time_limit 600

CONFIG=/etc/containerd/config.toml

setup() { defer use_mode; }

containerd_as_it_is() {
  node-service pid containerd
  find /etc/containerd -printf '%p %i %s %C@\n'
}

# configure_containerd [SED_SCRIPT]: edits its configuration and adds standard input, for the length of the test.
configure_containerd() {
  cp $CONFIG "$TMP/config.toml"
  defer node-service restart containerd
  defer cp "$TMP/config.toml" $CONFIG
  sed -i -e '/io.containerd.nri.v1.nri/,+1d' -e "${1:-}" $CONFIG
  cat >>$CONFIG
  node-service restart containerd
}

test_an_install_and_an_uninstall_neither_change_nor_restart_containerd() {
  local before
  helm uninstall slotwarden --namespace slotwarden
  before=$(containerd_as_it_is)
  use_mode nri
  assert_contains "$(helm test slotwarden --namespace slotwarden 2>&1)" "The job slotwarden-test completed"
  shows slot doctor --probe
  assert_contains "$OUTPUT" 'ok '{nri,limit,verdict,split} ', 0 failed'
  assert_contains "$(helm uninstall slotwarden --namespace slotwarden 2>&1)" "$NODE: the hook is removed"
  test ! -e /opt/slotwarden
  prints "$before" containerd_as_it_is
}

# start_waiting NAME: a task that outgrows its slot when the test says so.
start_waiting() {
  submit "$1" "until [ -e /notes/finish ]; do sleep 1; done; $GRANDCHILD_THEN_EXIT" \
    "{memory: \"$SLOT\", template: .template} | $(with_notes)"
  await_container "$1"
  prints 1 hooks_of "$1"
}

test_the_mode_changes_both_ways_under_running_tasks() {
  local job
  use_mode handler
  start_waiting first
  # Its container is created under NRI, in a pod that has the handler and asks for the hook as well.
  submit between 'sleep 900' "$(helper init 'until [ -e /notes/go ]; do sleep 1; done') | $(with_notes) |
    .template.metadata.annotations[\"slotwarden.dev/confine\"] = \"true\""
  await_report '.slots | length == 2'

  use_mode nri
  touch "$TMP/go"
  await_container between
  prints 1 hooks_of between
  start_waiting second

  use_mode handler
  start_waiting third
  assert_eq "$(for job in first second third; do job_pods $job; done | jq -sc 'map(.[].spec.runtimeClassName)')" \
    '["slotwarden",null,"slotwarden"]'
  touch "$TMP/finish"
  for job in first second third; do
    await_memory_hold $job 0
    job_is $job '(.status.requeued // 0) == 0'
  done
}

test_the_report_and_doctor_say_what_to_set_while_nri_is_off() {
  use_mode nri
  configure_containerd <<<$'[plugins."io.containerd.nri.v1.nri"]\n  disable = true'
  await_report '.hook | (.ready | not) and .reason == "NriOff"'
  exits 1 slot doctor
  squeeze_output
  assert_contains "$OUTPUT" 'FAIL nri' 'disable = false' io.containerd.nri.v1.nri
}

# runtime_named NAME: a program in $TMP/runtime that runs runc, and gives that name for its version.
runtime_named() {
  printf '#!/bin/sh\n[ "$1" != --version ] || exec echo %s version 1\nexec runc "$@"\n' "$1" >"$TMP/new"
  chmod +x "$TMP/new"
  mv "$TMP/new" "$TMP/runtime"
}

test_a_task_is_requeued_while_the_default_runtime_is_not_runc_and_runs_once_it_is() {
  use_mode nri
  runtime_named runc
  configure_containerd "/runtimes.runc.options/a BinaryName = \"$TMP/runtime\"" \
    <<<$'[plugins."io.containerd.nri.v1.nri"]\n  disable = false'
  await_report '.hook.ready'
  defer kubectl delete slotjobs,pods --all --cascade=foreground
  submit job "$NOTE_START" "$(helper init 'touch /notes/waits; until [ -e /notes/go ]; do sleep 1; done') | $(with_notes)"
  eventually -t 120 test -e "$TMP/waits"

  runtime_named crun
  node-service restart containerd
  await_report '.hook | (.ready | not) and .reason == "UnknownRuntime"'
  touch "$TMP/go"
  await_job job '.status | .requeued == 1 and .idle == 1'
  prints '' starts

  runtime_named runc
  eventually -t 240 job_is job '.status.phase == "Completed"'
  prints confined starts
}

test_a_class_that_wraps_runc_runs_tasks_and_any_other_is_refused() {
  local name runtimes='plugins."io.containerd.grpc.v1.cri".containerd.runtimes'
  use_mode nri
  printf '#!/bin/sh\ntouch %s/used\nexec runc "$@"\n' "$TMP" >"$TMP/wrapper"
  printf '#!/bin/sh\n[ "$1" != --version ] || exec echo runsc version 1\nexec runc "$@"\n' >"$TMP/foreign"
  chmod +x "$TMP/wrapper" "$TMP/foreign"
  configure_containerd <<EOT
[plugins."io.containerd.nri.v1.nri"]
  disable = false
[$runtimes.wrapper]
  runtime_type = "io.containerd.runc.v2"
  options = {BinaryName = "$TMP/wrapper"}
[$runtimes.foreign]
  runtime_type = "io.containerd.runc.v2"
  options = {BinaryName = "$TMP/foreign"}
[$runtimes.kata]
  runtime_type = "io.containerd.kata.v2"
EOT
  # Their pods must go while containerd has the handlers.
  defer kubectl delete slotjobs,pods --all --cascade=foreground
  for name in wrapper foreign kata elsewhere; do
    jq -n --arg name $name '{apiVersion: "node.k8s.io/v1", kind: "RuntimeClass", metadata: {name: $name}, handler: $name} +
      if $name == "elsewhere" then {handler: "wrapper", scheduling: {nodeSelector: {pool: "other"}}} else {} end' | apply_owned
  done
  await_report '.hook | .ready and .runtimeClasses == ["wrapper"]'

  rm "$TMP/used"
  for name in wrapper kata; do
    submit $name "$NOTE_START" ".template.spec.runtimeClassName = \"$name\" | $(with_notes)"
  done
  kubectl run plain --image localhost/busybox:test --annotations slotwarden.dev/confine=true \
    --overrides '{"spec": {"runtimeClassName": "foreign"}}' --command -- true
  await_phase wrapper Completed
  test -e "$TMP/used"
  prints confined starts
  await_job kata '.status.waiting.message | contains("cannot confine tasks of the RuntimeClass kata")'
  await pod/plain '.status.containerStatuses[0].state.waiting.message | contains("runc does not run the handler \"foreign\"")'
}
