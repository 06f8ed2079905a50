# shellcheck shell=bash
# HTCondor's side of `hack/bench negotiate`, for `hack/condor run`. Its argument is the folder of the exported workload.
# For each of three cycles it prints: MATCHES CORES CPU_MS ELAPSED_SECONDS
#
# No match is ever claimed, so every cycle finds the pool empty and the queue whole.

# shellcheck source=hack/lib/common.sh
source "$ROOT/hack/lib/common.sh"
SLOTWARDEN_POLL=1

slots_are_advertised() { (($(condor_status -af Name | wc -l) == $(grep -c '^Name = ' slots.ads))); }

queue_is_advertised() {
  (($(condor_status -submitters -af IdleJobs | awk '{ sum += $1 } END { print sum + 0 }') == $(wc -l <tasks.txt)))
}

# cycle_is_reported SINCE
cycle_is_reported() {
  condor_status -negotiator -constraint "LastNegotiationCycleTime0 >= $1" -long >negotiator.ad
  [[ -s negotiator.ad ]]
}

# cycle_figure NAME [FACTOR]: the sum of the last cycle's attributes that match.
cycle_figure() {
  awk -v name="^LastNegotiationCycle${1}0\$" -v factor="${2:-1}" \
    '$1 ~ name { sum += $3 } END { printf "%.0f", sum * factor }' negotiator.ad
}

# The first cycle of a new negotiator. A later one would charge the submitters for matches that came to nothing.
run_cycle() {
  local since=$EPOCHSECONDS negotiator cores
  condor_negotiator -foreground >&2 &
  negotiator=$!
  step Negotiating wait_until 600 "a cycle" cycle_is_reported "$since"
  kill $negotiator
  wait $negotiator

  # Only the log has the cores that were matched. The ad's CpuTime repeats that of the first phase, hence the sum.
  cores=$(sed -n '/Round 1 totals/ { s/.*usage= //p; q }' "$CONDOR_LOGS/NegotiatorLog")
  echo "$(cycle_figure Matches) ${cores:-0} $(cycle_figure 'Phase[1-4]CpuTime' 1000) $(cycle_figure Duration)"
  rm "$CONDOR_LOGS"/{NegotiatorLog,Accountantnew.log}
}

cp "$1"/{slots.ads,tasks.txt} "$ROOT/tests/bench/negotiate/tasks.sub" "$CONDOR_FILES"
cd "$CONDOR_FILES" || exit
step "Submitting to $(condor_version | awk 'NR == 1 { print "HTCondor", $2 }')" condor_submit -terse tasks.sub
condor_advertise -multiple UPDATE_STARTD_AD slots.ads >/dev/null
wait_until 60 "the collector to have every slot" slots_are_advertised
wait_until 400 "the collector to know of every job" queue_is_advertised

for _ in 1 2 3; do run_cycle; done
