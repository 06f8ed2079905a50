# shellcheck shell=bash
# A sandbox's cgroups. In each hierarchy it has one, beneath its starter's own so that the starter's limits bind it:
#
#   slotwarden-ID/control     the control plane, which a full node must not starve
#   slotwarden-ID/node        limited in memory; the root of the sandbox's cgroup namespace
#   slotwarden-ID/node/host   kubelet, containerd and commands
#   slotwarden-ID/slotwarden-ID2   a further node of the same cluster, laid out likewise
#
# $STATE/cgroups lists them, and is written before any is made.

unified_cgroups() { [[ -e /sys/fs/cgroup/cgroup.controllers ]]; }
cgroup_name() { echo "slotwarden-$(digest "$STATE")"; }

# Prints this process's cgroup folder in each mounted hierarchy.
own_cgroups() {
  local controllers path target subtree
  while IFS=: read -r _ controllers path; do
    local which=(--types cgroup2)
    [[ -z $controllers ]] || which=(--types cgroup --options "$controllers")
    read -r target subtree < <(findmnt --noheadings --first-only --output TARGET,FSROOT "${which[@]}") || continue
    path=$target${path#"${subtree%/}"}
    echo "${path%/}"
  done </proc/self/cgroup
}

make_cgroup() {
  mkdir "$1"
  # A new v1 cpuset has no CPU and accepts no process.
  if [[ -e $1/tasks && -e $1/cpuset.cpus ]]; then
    cat "$1/../cpuset.cpus" >"$1/cpuset.cpus"
    cat "$1/../cpuset.mems" >"$1/cpuset.mems"
  fi
}

# On v2 only the root, or a cgroup with no process of its own, can hand its controllers down.
delegate_controllers() {
  local controller
  for controller in $(<"$1/cgroup.controllers"); do echo "+$controller" >"$1/cgroup.subtree_control" || return; done
}

# create_cgroups MEMORY_BYTES|max: beneath the cgroups on standard input. Also moves this process into `control`.
create_cgroups() {
  local top
  sed "s|\$|/$(cgroup_name)|" >"$STATE/cgroups"
  while read -r top; do
    make_cgroup "$top"
    make_cgroup "$top/control"
    make_cgroup "$top/node"
    make_cgroup "$top/node/host"
  done <"$STATE/cgroups"
  join_cgroups control
  if unified_cgroups; then
    top=$(<"$STATE/cgroups")
    delegate_controllers "${top%/*}" ||
      die "${top%/*} has other processes, so cgroup v2 gives its children no controllers; start from an empty cgroup"
    delegate_controllers "$top"
    echo "$1" >"$top/node/memory.max"
  elif [[ $1 != max ]]; then
    top=$(grep -m 1 '^/sys/fs/cgroup/memory/' "$STATE/cgroups") || die "the memory cgroup controller is not mounted"
    echo "$1" >"$top/node/memory.limit_in_bytes"
  fi
}

# join_cgroups CHILD
join_cgroups() {
  local top
  while read -r top; do echo "$BASHPID" >"$top/$1/cgroup.procs"; done <"$STATE/cgroups"
}

# They are searched for if someone has deleted the list from under a running sandbox.
list_cgroups() {
  cat "$STATE/cgroups" 2>/dev/null || find /sys/fs/cgroup -type d -name "$(cgroup_name)" -prune 2>/dev/null
}

# One attempt to kill all that is in the cgroups and remove them. It succeeds once none is left.
remove_cgroups() {
  local top tops=() pids
  while read -r top; do [[ ! -d $top ]] || tops+=("$top"); done < <(list_cgroups)
  ((${#tops[@]})) || return 0
  mapfile -t pids < <(find "${tops[@]}" -name cgroup.procs -exec cat {} + | sort -u | grep -vx 0)
  ((${#pids[@]} == 0)) || kill -KILL "${pids[@]}" 2>/dev/null
  # On v1 a frozen process does not die until it is thawed.
  find "${tops[@]}" -mindepth 1 -name freezer.state -exec sh -c 'for f; do echo THAWED >"$f"; done' sh {} +
  find "${tops[@]}" -depth -type d -exec rmdir {} +
}
