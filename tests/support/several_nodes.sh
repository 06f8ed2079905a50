# shellcheck shell=bash disable=SC2016 # the tasks' scripts are quoted on purpose
# For tests and benchmarks on three real nodes. They run under `hack/cluster run --outside`.

read -ra NODES <<<"${SLOTWARDEN_NODES:-}"

# on_node NODE CMD...
on_node() { "$ROOT/hack/cluster" run --node "$@"; }

# disconnect NODE: until `connect NODE` or the end of the test.
disconnect() {
  defer connect "$1"
  "$ROOT/hack/cluster" disconnect "$1"
}

connect() { "$ROOT/hack/cluster" connect "$1"; }

node_is_ready() { object_is "node/$1" 'any(.status.conditions[]; .type == "Ready" and .status == "True")'; }

all_nodes_are_open() {
  assert_json "$(kubectl get nodes,nodereports -o json)" ".items | length == 2 * ${#NODES[@]} and"' all(
    if .kind == "Node" then .spec.taints == null else .status | .hook.ready and .slots == [] and .backoff == null end)'
}

# For `setup`: the test before may have left a node backed off, or slots in its report.
await_open_nodes() { eventually -t 120 all_nodes_are_open; }

# only_on NODE CMD...: runs CMD while the other nodes are cordoned, which places tasks without binding them to the node.
only_on() {
  defer kubectl uncordon "${NODES[@]}"
  kubectl cordon --selector "kubernetes.io/hostname!=$1"
  "${@:2}"
  kubectl uncordon "${NODES[@]}"
}

# sharing_tmp SPEC: extends a job's SPEC. $TMP is the tasks' /shared, on whichever node, and $NODE says which that is.
sharing_tmp() {
  echo ". * ($1) |"' .template.spec |= (.volumes += [{name: "shared", hostPath: {path: "'"$TMP"'"}}] | .containers[0] |= (
    .volumeMounts += [{name: "shared", mountPath: "/shared"}] |
    .env += [{name: "NODE", valueFrom: {fieldRef: {fieldPath: "spec.nodeName"}}}]))'
}

# submit_waiting NAME [SPEC]: each task notes its start, and waits for `let_end NAME`. It answers SIGTERM by exiting 0.
submit_waiting() {
  touch "$TMP/$1.starts" "$TMP/$1.ends"
  submit "$1" 'trap "exit 0" TERM; echo $NODE >>/shared/'"$1"'.starts
    until [ -e /shared/'"$1"'.go ]; do sleep 0.3; done; echo $NODE >>/shared/'"$1"'.ends' "$(sharing_tmp "${2:-.}")"
}

let_end() { touch "$TMP/$1.go"; }

# The nodes on which such a job's tasks have started, or come to their own end, in order of time.
starts_of() { paste -sd ' ' "$TMP/$1.starts"; }
ends_of() { paste -sd ' ' "$TMP/$1.ends"; }
await_starts() { eventually prints "$2" grep -c . "$TMP/$1.starts"; }

# start_waiting NAME TASKS [SPEC]: submit_waiting, which returns once all have started.
start_waiting() {
  submit_waiting "$1" "{count: $2} + (${3:-{\}})"
  await_starts "$1" "$2"
}
