# shellcheck shell=bash
# The negotiator alone, and beside a live condor_negotiator on the same pool and queue. The ratio is HTCondor's CPU time
# for the cycle that fills the pool over ours, so higher is better.
#
# Ours is user and system time, to load the groups, nodes and jobs from memory and to run the cycle. HTCondor's is the
# user time that its negotiator reports for the cycle, in which it fetches the slots and the requests and sends the
# matches. Its system time, its waits and the work of its schedd and collector are left out.
#
# builds: negotiate_bench
# shellcheck source=hack/lib/common.sh
source "$ROOT/hack/lib/common.sh"
# shellcheck source=hack/lib/debian.sh
source "$ROOT/hack/lib/debian.sh"

bench=$BUILD/bench/negotiate_bench
full=100 tenth=10 # sizes of the workload, in percent
repeats=9

# median FILE EXPRESSION: over the lines of FILE, of an awk expression.
median() { awk "{ print $2 }" "$1" | sort -g | awk '{ sorted[NR] = $1 } END { print sorted[int((NR + 1) / 2)] }'; }
quotient() { awk -v a="$1" -v b="$2" 'BEGIN { printf "%.1f\n", a / b }'; }

# time_fills SIZE: each in a process of its own, so that none inherits the heap that another has left.
time_fills() { for _ in $(seq $repeats); do "$bench" fill "$1"; done >"$work/ours.$1"; }

# shellcheck disable=SC2016 # awk's fields
report_fill() {
  local runs=$work/ours.$full
  time_fills $full
  echo "Filling the empty pool of 5,000 nodes from 1,000,000 tasks, median of $repeats:"
  echo "  $(median "$runs" '$4') ms for $(median "$runs" '$1') placements (target: at most 500)," \
    "after $(median "$runs" '$3') ms of loading"
}

# instructions SIZE: prints those of loading, and those of the cycle.
instructions() {
  local out=$work/callgrind.$1
  valgrind --quiet --tool=callgrind --callgrind-out-file="$out" \
    --zero-before='*::counted_load(*' --dump-before='*::counted_cycle(*' "$bench" fill "$1" >/dev/null
  sed -n 's/^totals: //p' "$out.1" "$out" | xargs
}

report_growth() {
  local small large
  small=$(instructions $tenth)
  large=$(instructions $full)
  echo "Ten times the work, in instructions (target: at most 12 times):"
  awk '{ printf "  the cycle %.1f times (%.0f against %.0f million), with loading %.1f times (%.0f against %.0f million)\n",
    $4 / $2, $4 / 1e6, $2 / 1e6, ($3 + $4) / ($1 + $2), ($3 + $4) / 1e6, ($1 + $2) / 1e6 }' <<<"$small $large"
}

# The two policies choose different tasks, so the counts are never equal. A cycle that is a tenth off did other work.
require_like_cycles() {
  local placements cores
  read -r placements cores _ <"$work/ours.$tenth"
  awk -v placements="$placements" -v cores="$cores" '
    function near(theirs, ours) { return ours > 0 && theirs >= 0.9 * ours && theirs <= 1.1 * ours }
    !near($1, placements) || !near($2, cores) || $3 <= 0 { unlike = 1 }
    END { exit unlike || NR == 0 }' "$work/theirs" ||
    die "HTCondor's cycles are not comparable with ours"
}

# shellcheck disable=SC2016 # awk's fields
report_ratio() {
  local runs=$work/ours.$tenth
  "$bench" export $tenth "$work"
  cat "$ROOT/tests/bench/negotiate/condor.conf" "$work/groups.conf" >"$work/condor.conf"
  "$ROOT/hack/condor" run --config "$work/condor.conf" bash "$ROOT/tests/bench/negotiate/condor_cycles.sh" "$work" \
    >"$work/theirs"
  time_fills $tenth

  echo "Beside condor_negotiator, on $(grep -c '^Name = ' "$work/slots.ads") nodes and $(wc -l <"$work/tasks.txt") tasks:"
  awk '{ printf "  HTCondor, cycle %d: %d matches of %d cores in %d ms (%d s elapsed)\n", NR, $1, $2, $3, $4 }' "$work/theirs"
  echo "  ours, median of $repeats: $(median "$runs" '$1') placements of $(median "$runs" '$2') cores" \
    "in $(median "$runs" '$3 + $4') ms, of which $(median "$runs" '$3') ms is loading"
  require_like_cycles
  echo "HTCondor's median over ours (target: at least 100):"
  echo "ratio $(quotient "$(median "$work/theirs" '$3')" "$(median "$runs" '$3 + $4')")"
}

require_root "this benchmark"
install_packages valgrind
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

report_fill
"$bench" free $full
report_growth
report_ratio
