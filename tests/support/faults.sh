# shellcheck shell=bash
# A seeded run of tasks under faults, for tests/integration/faults_test.sh and `hack/bench faults`.
#
#   run_faults SEED TASKS LEAST_FAULTS    leaves the job "faulty" finished, and a line for each fault in $TMP/faults.log
#   audit_faults TASKS                    prints how many tasks were recorded rightly, and on standard error the others
#
# A fault counts only once its effect has been seen. Its line is "KIND TASKS_IN_FLIGHT"; one that had no effect is
# listed in $TMP/misses.log and made again. Tasks end only as the faults go by, so on any machine they last through all.

# shellcheck source=tests/support/operator.sh
source "$ROOT/tests/support/operator.sh"

fault_kinds=(kill freeze stop 429 500 lose cut expire pods force_pods node kill 429 500 lose cut expire pods restart_api)
fault_operators=() fault_identities=()
# Six of the ten nodes have room for the most, so some may be lost or backed off. No fault is made below the fewest.
MOST_IN_FLIGHT=300 FEWEST_IN_FLIGHT=200

start_fault_proxy() {
  background kubectl-proxy kubectl proxy --port 18999
  mkfifo "$TMP/faults"
  exec {FAULT_COMMANDS}<>"$TMP/faults"
  # shellcheck disable=SC2016 # for the inner shell
  background proxy bash -c 'exec "$0" 18999 <"$1"' "$BUILD/tests/faultproxy" "$TMP/faults"
  eventually grep -q '^[0-9]' "$TMP/proxy.log"
  jq -n --arg server "http://127.0.0.1:$(head -n 1 "$TMP/proxy.log")" '{"current-context": "proxy",
    clusters: [{name: "proxy", cluster: {$server}}], contexts: [{name: "proxy", context: {cluster: "proxy"}}]}' >"$TMP/proxied"
}

# Keeps two replicas going, as a Deployment would.
revive_operators() {
  local replica
  for replica in 0 1; do
    kill -0 "${fault_operators[replica]:-none}" 2>/dev/null && continue
    fault_identities[replica]=replica-$replica-$operator_count
    start_operator --kubeconfig "$TMP/proxied" --identity "${fault_identities[replica]}" --lease-duration 3s
    fault_operators[replica]=$OPERATOR
    disown "$OPERATOR" # Or bash would announce each one that a fault kills.
  done
}

lease_holder() { kubectl get lease slotwarden-operator -o jsonpath='{.spec.holderIdentity}'; }

# within SECONDS CMD...: whether CMD comes to succeed. It cannot be `eventually`, whose subshell would own the replicas.
within() {
  local deadline=$((SECONDS + $1))
  until revive_operators && "${@:2}"; do
    ((SECONDS < deadline)) || return 1
    sleep 0.2
  done
}

has_exited() { ! kill -0 "$1" 2>/dev/null; }

# Sets $LEADER and $LEADER_IDENTITY, if the lease is held by a replica that is alive.
find_leader() {
  local replica
  LEADER_IDENTITY=$(lease_holder 2>/dev/null) || return 1
  for replica in 0 1; do
    LEADER=${fault_operators[replica]}
    if [[ $LEADER_IDENTITY == "${fault_identities[replica]}" ]] && ! has_exited "$LEADER"; then return 0; fi
  done
  return 1
}

has_new_leader() {
  local holder
  holder=$(lease_holder 2>/dev/null) && [[ $holder && $holder != "$LEADER_IDENTITY" ]]
}

# Prints "NODE POD" for each task in flight, as the simulated kubelets see it.
in_flight() {
  awk '$1 == "start" || $1 == "overlap" { node[$5] = $4; next } { delete node[$5] }
    END { for (pod in node) print node[pod], pod }' "$TMP/standin.log" | sort
}

has_enough_in_flight() { (($(in_flight | wc -l) >= FEWEST_IN_FLIGHT)); }

# shuffled SEED: a subshell reseeds $RANDOM, so callers draw the seed before their pipeline.
shuffled() { awk -v seed="$1" 'BEGIN { srand(seed) } { print rand(), $0 }' | sort -n | cut -d' ' -f2-; }

# Each of the faults below succeeds only if it has had its effect.

end_leader() { within 60 find_leader && kill "-$1" "$LEADER" && within 30 has_exited "$LEADER"; }

freeze_leader() {
  local status=0
  within 60 find_leader && kill -STOP "$LEADER" || return 1
  within 30 has_new_leader || status=1
  kill -CONT "$LEADER"
  return $status
}

# was_any_stopped PODS STOPS: after that many earlier stops.
was_any_stopped() { events stop | tail -n "+$(($2 + 1))" | grep -wF "$1" >/dev/null; }

delete_running_pods() {
  local seed=$RANDOM pods stops
  stops=$(count_events stop)
  pods=$(in_flight | shuffled "$seed" | awk 'NR <= 5 { print $2 }' | tee -a "$TMP/deleted-pods")
  xargs kubectl delete pods --wait=false --ignore-not-found "$@" <<<"$pods" &>/dev/null &&
    within 10 was_any_stopped "$pods" "$stops"
}

# The node is soon back, so only a leader that is watching takes its tasks away.
delete_busy_node() {
  local seed=$RANDOM node pods stops
  within 60 find_leader || return 1
  stops=$(count_events stop)
  node=$(in_flight | shuffled "$seed" | awk 'NR == 1 { print $1 }')
  pods=$(in_flight | awk -v node="$node" '$1 == node { print $2 }')
  kubectl delete node "$node" --wait=false &>/dev/null && within 4 was_any_stopped "$pods" "$stops"
}

restart_api_server() {
  local before
  before=$(node-service pid kube-apiserver)
  node-service restart kube-apiserver >/dev/null && [[ $(node-service pid kube-apiserver) != "$before" ]]
}

# has_spoilt KIND LINES: the proxy has done it since a command that it took after that many lines of its log.
has_spoilt() {
  awk -v kind="$1" -v lines="$2" 'NR > lines && $0 == "> " kind { taken = 1 } taken && $0 == kind { done = 1 }
    END { exit !done }' "$TMP/proxy.log"
}

# With no leader, it would spoil only a standby's looks at the lease.
spoil_traffic() {
  local lines
  within 60 find_leader || return 1
  lines=$(wc -l <"$TMP/proxy.log")
  echo "$1" >&"$FAULT_COMMANDS"
  within 15 has_spoilt "$1" "$lines"
}

inject_fault() {
  case $1 in
    kill) end_leader KILL ;;
    stop) end_leader TERM ;;
    freeze) freeze_leader ;;
    pods) delete_running_pods ;;
    force_pods) delete_running_pods --force --grace-period=0 ;;
    node) delete_busy_node ;;
    restart_api) restart_api_server ;;
    *) spoil_traffic "$1" ;;
  esac
}

# allow_ends COUNT: of attempts, since the start.
allow_ends() {
  printf %s "$1" >"$TMP/pace.new"
  mv "$TMP/pace.new" "$TMP/pace"
}

# make_fault KIND ENDS: attempts end while it strikes, up to that count.
make_fault() {
  local tries flying
  for ((tries = 0; tries < 8; tries++)); do
    within 180 has_enough_in_flight || fail "only $(in_flight | wc -l) tasks run: $(job_field faulty .status)"
    flying=$(in_flight | wc -l)
    allow_ends "$2"
    if inject_fault "$1"; then
      echo "$1 $flying" >>"$TMP/faults.log"
      return
    fi
    echo "$1" >>"$TMP/misses.log"
  done
  fail "the fault '$1' had no effect in $tries tries"
}

has_finished() { [[ $(job_field faulty .status.finishTime 2>/dev/null) == 2* ]]; }

failing_tasks() { seq -s , 7 50 $(($1 - 1)); }

# Prints the pods whose failure the operator blamed on their node, as it may after three in a row. They use no retry.
# If two leaders judged a pod, the first did not get to store that.
excused_pods() {
  jq -nRr '[inputs | fromjson? | select(.msg == "attempt ended") | {(.pod): .why}] | add // {} |
    to_entries[] | select(.value | contains("succeeded elsewhere")).key | sub(".*/"; "")' "$TMP/operator.log"
}

run_faults() {
  local tasks=$2 plan=() fault seed
  ((tasks >= 2 * MOST_IN_FLIGHT)) || fail "it takes at least $((2 * MOST_IN_FLIGHT)) tasks"
  RANDOM=$1
  # Each kind comes once in every round, in an order that the seed decides.
  while ((${#plan[@]} < $3)); do
    seed=$RANDOM
    mapfile -t -O ${#plan[@]} plan < <(printf '%s\n' "${fault_kinds[@]}" | shuffled "$seed")
  done
  touch "$TMP"/{faults.log,misses.log,deleted-pods}
  allow_ends 0
  prepare_api
  start_nodes --nodes 10 --cpus $((MOST_IN_FLIGHT / 6)) --come-back --pace "$TMP/pace"
  start_fault_proxy
  play faulty "{paced: \"\", failing: \"$(failing_tasks "$tasks")\"}" \
    "{count: $tasks, maxRunning: $MOST_IN_FLIGHT, retry: {failures: 1}}" >/dev/null
  for fault in "${!plan[@]}"; do
    make_fault "${plan[fault]}" $(((tasks - MOST_IN_FLIGHT) * (fault + 1) / ${#plan[@]}))
  done
  allow_ends $((tasks * 10))
  within 180 has_finished || fail "the job does not finish: $(job_field faulty .status)"
}

# A task is right if it never overlapped itself, never started after its last end, and is stored as it really ended:
# after one success, or for those meant to fail, after exactly the two failures that its retry allows.
# A failure that was excused is not one of those. Only an end that is reported after the operator has given up
# its pod, as on a lost node, may count or not.
audit_faults() {
  excused_pods >"$TMP/excused-pods"
  awk -v tasks="$1" -v failing="$(failing_tasks "$1")" -v succeeded="$(job_field faulty .status.succeededTasks)" \
    -v failed="$(job_field faulty '[.status.failures[]?.tasks] | join(",")')" '
    function expand(text, set,   parts, ends, n, i, j) {
      n = split(text, parts, ",")
      for (i = 1; i <= n; i++) for (j = (split(parts[i], ends, "-") ? ends[1] : 0) + 0; j <= ends[length(ends)] + 0; j++) set[j] = 1
    }
    function is_exactly(due, ends, late) { return ends <= due && ends + late >= due }
    FILENAME ~ /deleted-pods$/ { deleted_by_us[$1] = 1; next }
    FILENAME ~ /excused-pods$/ { excused[$1] = 1; next }
    { history[$3] = history[$3] " " $1 }
    $6 == "late" && !($5 in deleted_by_us) { too_late[$3]++; next }
    $1 == "overlap" || ($1 == "start" && (successes[$3] || failures[$3] == 2)) { wrong[$3] = 1 }
    $1 == "succeed" { successes[$3]++ }
    $1 == "fail" && !($5 in excused) { failures[$3]++ }
    END {
      expand(failing, doomed); expand(succeeded, good); expand(failed, bad)
      for (task = 0; task < tasks; task++) {
        if (task in doomed) ok = (task in bad) && !(task in good) && !successes[task] && is_exactly(2, failures[task], too_late[task])
        else ok = (task in good) && !(task in bad) && !failures[task] && is_exactly(1, successes[task], too_late[task])
        if (ok && !wrong[task]) right++; else print "task " task " is recorded wrongly after:" history[task] > "/dev/stderr"
      }
      print right + 0
    }' "$TMP"/{deleted-pods,excused-pods,standin.log}
}
