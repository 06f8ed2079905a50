# shellcheck shell=bash
# Tasks recorded rightly over tasks run, through at least 200 confirmed faults. Arguments: [SEED [TASKS [FAULTS]]].
# needs: api
# builds: standin faultproxy
# shellcheck source=tests/support/bench.sh
source "$ROOT/tests/support/bench.sh"
# shellcheck source=tests/support/faults.sh
source "$ROOT/tests/support/faults.sh"

tasks=${2:-5000}
run_faults "${1:-1}" "$tasks" "${3:-200}"
right=$(audit_faults "$tasks")
echo "faults: $(cut -d' ' -f1 "$TMP/faults.log" | sort | uniq -c | awk '{ print $1, $2 }' | paste -sd, | sed 's/,/, /g')"
echo "$(wc -l <"$TMP/faults.log") faults had their effect, and $(wc -l <"$TMP/misses.log") more had none"
echo "tasks in flight at a fault: $(cut -d' ' -f2 "$TMP/faults.log" | sort -n |
  awk '{ seen[NR] = $1 } END { print "fewest " seen[1] ", median " seen[int((NR + 1) / 2)] }')"
echo "$(count_events start) attempts: $(count_events stop) cut short, $(count_events overlap) overlapping," \
  "$(awk '$6 == "late"' "$TMP/standin.log" | wc -l) ended after their deletion, $(excused_pods | wc -l) excused"
echo "$right of $tasks tasks recorded rightly"
echo "ratio $(awk -v a="$right" -v b="$tasks" 'BEGIN { print a / b }')"
((right == tasks))
