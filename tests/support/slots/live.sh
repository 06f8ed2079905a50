# shellcheck shell=bash
# Looks at a live container from the node. RECORD is the path of its record.

is_v2() { [[ -e /sys/fs/cgroup/cgroup.controllers ]]; }

# control_file RECORD V1 V2: the path of one of its control files, such as: cpu/cpu.shares cpu.weight
control_file() {
  local controller=${2%/*} path
  [[ $(<"$1") =~ \"$controller\":\"(/[^\"]*) ]] || fail "$1 has no $controller cgroup"
  path=${BASH_REMATCH[1]}
  if is_v2; then echo "/sys/fs/cgroup$path/$3"; else echo "/sys/fs/cgroup/$controller$path/${2#*/}"; fi
}

cpu_microseconds() {
  local first second
  read -r first second <"$(control_file "$1" cpuacct/cpuacct.usage cpu.stat)"
  echo "${second:-$((first / 1000))}"
}

# has_used RECORD MICROSECONDS
has_used() { (($(cpu_microseconds "$1") >= $2)); }

# keeper_of RECORD: the id of the process that holds it open.
keeper_of() {
  local pid
  for pid in $(pgrep -x slotwarden-keep); do
    [[ $(readlink "/proc/$pid/fd/"* 2>/dev/null) != *"$1"* ]] || echo "$pid"
  done
}

# assert_one_to_eight SMALL LARGE: of the CPU time that the two records' containers now use, within 5 points.
assert_one_to_eight() {
  local small large
  small=$(cpu_microseconds "$1") large=$(cpu_microseconds "$2")
  eventually has_used "$2" $((large + 2000000))
  small=$(($(cpu_microseconds "$1") - small)) large=$(($(cpu_microseconds "$2") - large))
  assert_between $((1000 * small / (small + large))) 61 161 "the small slot's part in a thousand"
}
