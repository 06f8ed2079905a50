# shellcheck shell=bash
# Tasks recorded rightly over tasks run, through at least 200 faults. Arguments: [SEED [TASKS [FAULTS]]].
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
echo "$FAULTS faults, $(awk -v tasks="$tasks" '$2 < tasks' "$TMP/faults.log" | wc -l) of them with tasks unfinished"
echo "$(count_events start) attempts, $(count_events overlap) overlapping; $right of $tasks tasks recorded rightly"
echo "ratio $(awk -v a="$right" -v b="$tasks" 'BEGIN { print a / b }')"
((right == tasks))
