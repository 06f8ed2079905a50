# shellcheck shell=bash
# Tasks of known outcomes on three real nodes, through faults. docs/performance.md has the method.
# shellcheck source=tests/support/several_nodes.sh
source "$ROOT/tests/support/several_nodes.sh"
# shellcheck source=tests/support/chaos/work.sh
source "$ROOT/tests/support/chaos/work.sh"
# shellcheck source=tests/support/chaos/faults.sh
source "$ROOT/tests/support/chaos/faults.sh"
# shellcheck source=tests/support/chaos/records.sh
source "$ROOT/tests/support/chaos/records.sh"

WAVE_SIZE=$(awk '{ tasks += $2 } END { print tasks }' <<<"$KINDS")
BACKLOG=40 # tasks that have yet to begin when a fault strikes

# run_chaos SEED TASKS FAULTS FOLDER: waves and faults both go on until there have been that many of each, so that no
# fault meets an idle cluster. Leaves the records in FOLDER, also if it fails.
run_chaos() {
  local waves=0 faults=0 fault node seconds pause
  prepare_work
  start_recording
  on_failure save_records "$4"
  draw_faults "$1" >"$TMP/plan"
  while read -r -u 3 fault node seconds pause; do
    ((faults < $3 || waves * WAVE_SIZE < $2)) || break
    while ((waves * WAVE_SIZE - $(tasks_begun) < BACKLOG)); do submit_wave "$1" $((++waves)); done
    sleep "$pause"
    inject "$fault" "${NODES[node]}" "$seconds"
    echo "$SECONDS s: fault $((++faults)), $fault on $(<"$TMP/struck"); $(tasks_begun) tasks have begun" >&2
  done 3<"$TMP/plan"
  await_work
  save_records "$4"
}
