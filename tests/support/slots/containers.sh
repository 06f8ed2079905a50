# shellcheck shell=bash disable=SC2034
# Runs real containers under the hook, with no Kubernetes and no agent. The file that sources this may set:
#
#   RUNTIME   the runtime's command (default runc), such as (crun --systemd-cgroup)
#   SHAPE     bundle (default): a plain OCI bundle. pod: what kubelet and containerd would make of it, with their
#             annotations, termination file, and pod cgroup as large as the slot.
#
#   policy JSON                  the node's policy, as the agent would write it
#   prepare NAME SCRIPT [JQ]     makes a bundle that runs `sh -c SCRIPT` in a slot of $SLOT. JQ edits its config.json,
#                                and may use slot(KEY; VALUE) to set an annotation. In a pod, $POD names the pod.
#   launch NAME                  starts it;   finish NAME   waits, and sets $EXIT, $VERDICT and $LOG
#   start ..., run ...           prepare and launch, once it is running; prepare, launch and finish
#   cgroup_file NAME V1 V2       the path of one of its control files, such as: cpu/cpu.shares cpu.weight
#
# Each test has its own policy, records and parent cgroup, so tests can run side by side.

# shellcheck source=tests/support/slots/tasks.sh
source "$ROOT/tests/support/slots/tasks.sh"
# shellcheck source=tests/support/slots/live.sh
source "$ROOT/tests/support/slots/live.sh"

RUNTIME=(runc)
SHAPE=bundle
declare -gA launched=()

uses_systemd() { [[ ${RUNTIME[*]} == *systemd* ]]; }
runtime() { "${RUNTIME[@]}" --root "$TMP/runtime" "$@"; }
policy() { echo "$1" >"$STATE_DIR/policy.json"; }

setup() {
  printf -v GROUP 'test%08x' "$SRANDOM"
  STATE_DIR=/run/$GROUP
  mkdir "$STATE_DIR" "$TMP/work"
  cp "$BUILD/tests/fill-by-mmap" "$TMP/work"
  [[ $SHAPE == bundle ]] || policy '{}'
  defer remove_containers
}

remove_containers() {
  local id top
  for id in "$TMP/runtime/$GROUP"-*; do [[ ! -e $id ]] || runtime delete --force "${id##*/}" || true; done
  for top in /sys/fs/cgroup/{,*/}"$GROUP"; do
    [[ ! -d $top ]] || eventually find "$top" -depth -type d -delete
  done
  ! uses_systemd || systemctl stop "$GROUP.slice"
  rm -r "$STATE_DIR"
}

# limit_cgroup PATH BYTES: makes a cgroup with that memory limit and no swap.
limit_cgroup() {
  if is_v2; then
    mkdir -p "/sys/fs/cgroup/$1"
    tee /sys/fs/cgroup/{,"$GROUP"/}cgroup.subtree_control <<<'+memory +cpu +pids' >/dev/null
    echo "$2" >"/sys/fs/cgroup/$1/memory.max"
    echo 0 >"/sys/fs/cgroup/$1/memory.swap.max"
  else
    mkdir -p "/sys/fs/cgroup/memory/$1"
    echo "$2" >"/sys/fs/cgroup/memory/$1/memory.limit_in_bytes"
  fi
}

# limit_ancestor MIB: bounds all of this test's containers together.
limit_ancestor() {
  if uses_systemd; then
    systemctl set-property --runtime "$GROUP.slice" "MemoryMax=$1M" MemorySwapMax=0
  else
    limit_cgroup "$GROUP" $(($1 << 20))
  fi
}

prepare() {
  local bundle=$TMP/$1 cgroup=/$GROUP/$1 slice=$GROUP.slice uid='' termination=$TMP/$1/verdict
  mkdir "$bundle"
  if [[ $SHAPE == pod ]]; then
    uid=$GROUP-${POD:-$1}
    cgroup=/$GROUP/pod$uid/$1
    termination=$TMP/kubelet/pods/$uid/containers/$1/0a1b2c3d
    mkdir -p "${termination%/*}"
    ln -s "$termination" "$bundle/verdict"
    slice=$GROUP-pod${uid//-/_}.slice
    if uses_systemd; then
      systemctl set-property --runtime "$slice" "MemoryMax=${SLOT%i}" MemorySwapMax=0
    else
      limit_cgroup "${cgroup%/*}" $((${SLOT%Mi} << 20))
    fi
  fi
  ! uses_systemd || cgroup=$slice:slot:$GROUP-$1
  : >"$termination"
  jq -n --arg name "$1" --arg script "$2" --arg memory "$SLOT" --arg uid "$uid" --arg cgroup "$cgroup" \
    --arg termination "$termination" --arg state "$STATE_DIR" --arg work "$TMP/work" --arg bin "$BUILD/bin" \
    -L "$ROOT/tests/support/slots" "include \"bundle\"; bundle | ${3:-.}" >"$bundle/config.json"
}

launch() {
  runtime run --bundle "$TMP/$1" --pid-file "$TMP/$1/pid" "$GROUP-$1" </dev/null &>"$TMP/$1/log" &
  launched[$1]=$!
  on_failure tail -v "$TMP/$1/log" "$TMP/$1/verdict"
}

finish() {
  EXIT=0
  wait "${launched[$1]}" || EXIT=$?
  VERDICT=$(<"$TMP/$1/verdict")
  LOG=$(<"$TMP/$1/log")
}

run() {
  prepare "$@"
  launch "$1"
  finish "$1"
}

start() {
  prepare "$1" "echo started; $2" "${3:-.}"
  launch "$1"
  eventually grep -q started "$TMP/$1/log"
}

# A script that holds $AWAIT_GO waits there until the test calls `go`.
# shellcheck disable=SC2034 # for the files that source this
AWAIT_GO='until [ -e /tmp/go ]; do sleep 0.2; done'
go() { touch "$TMP/work/go"; }

stop() {
  runtime kill "$GROUP-$1" KILL
  finish "$1"
}

record() { echo "$STATE_DIR/slots/$GROUP-$1"; }
cgroup_file() { control_file "$(record "$1")" "$2" "$3"; }
setting() { cat "$(cgroup_file "$@")"; }

keeper() { keeper_of "$(record "$1")"; }

# verdict_is REASON [JQ_CONDITION]. jq takes a second to start in the guest, so the common checks do without.
verdict_is() {
  assert_matches "$VERDICT" "^\\{\"slotwarden\":1,\"reason\":\"$1\""
  [[ -z ${2:-} ]] || assert_json "$VERDICT" "$2"
}

assert_memory_verdict() {
  verdict_is MemoryLimitExceeded
  assert_contains "$VERDICT" "\"memoryLimit\":\"$SLOT\""
}

# assert_blameless REASON
assert_blameless() {
  verdict_is "$1"
  assert_lacks "$VERDICT" oomKilled
}

assert_nothing_left() {
  assert_eq "$(find "$STATE_DIR" -mindepth 2)" "" "what is left of the records"
  assert_eq "$(grep -ls "/$GROUP" /proc/[0-9]*/cgroup || true)" "" "the processes left"
}

# mebibytes FIELD: a quantity of the verdict, rounded down.
mebibytes() {
  [[ $VERDICT =~ \"$1\":\"([^\"]*) ]] || fail "no $1 in $VERDICT"
  numfmt --from auto --to-unit $((1 << 20)) --round down "${BASH_REMATCH[1]}"
}
