# shellcheck shell=bash
# A seeded run of tasks under faults, for tests/integration/faults_test.sh and `hack/bench faults`.
#
#   run_faults SEED TASKS LEAST_FAULTS    leaves the job "faulty" finished, and $FAULTS set to how many there were
#   audit_faults TASKS                    prints how many tasks were recorded rightly, and on standard error the others

# shellcheck source=tests/support/operator.sh
source "$ROOT/tests/support/operator.sh"

fault_kinds=(kill freeze stop 429 500 lose cut expire pods force_pods node kill 429 500 lose cut expire pods restart_api)
fault_operators=()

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
    start_operator --kubeconfig "$TMP/proxied" --identity "replica-$replica-$operator_count" --lease-duration 3s
    fault_operators[replica]=$OPERATOR
    disown "$OPERATOR" # Or bash would announce each one that a fault kills.
  done
}

lease_holder() { kubectl get lease slotwarden-operator -o jsonpath='{.spec.holderIdentity}'; }

# signal_leader SIGNAL: sets $LEADER to its process id, or to that of replica 0 while nobody leads.
signal_leader() {
  local replica=0
  [[ $(lease_holder || true) != replica-1-* ]] || replica=1
  LEADER=${fault_operators[replica]}
  kill "-$1" "$LEADER" 2>/dev/null || true
}

# shuffled SEED: a subshell reseeds $RANDOM, so callers draw the seed before their pipeline.
shuffled() { awk -v seed="$1" 'BEGIN { srand(seed) } { print rand(), $0 }' | sort -n | cut -d' ' -f2; }

delete_some_pods() {
  local seed=$RANDOM
  kubectl get pods -o name | shuffled "$seed" | sed -n 1,5p |
    xargs -r kubectl delete --wait=false --ignore-not-found "$@" &>/dev/null
}

inject_fault() {
  case $1 in
    kill) signal_leader KILL ;;
    stop) signal_leader TERM ;;
    freeze)
      signal_leader STOP
      sleep 4 # The fault itself: longer than the lease.
      kill -CONT "$LEADER" 2>/dev/null || true
      ;;
    pods) delete_some_pods ;;
    force_pods) delete_some_pods --force --grace-period=0 ;;
    node) kubectl delete node "sim-$((RANDOM % 10))" --ignore-not-found >/dev/null ;;
    restart_api) node-service restart kube-apiserver >/dev/null ;;
    *) echo "$1" >&"$FAULT_COMMANDS" ;;
  esac
}

finished_tasks() { job_field faulty '(.status.succeeded // 0) + (.status.failed // 0)'; }

# await_progress TASKS: until that many have finished. It cannot use `eventually`, whose subshell would own the replicas.
await_progress() {
  local since=$SECONDS
  until revive_operators && (($(finished_tasks || echo -1) >= $1)); do
    ((SECONDS - since < 180)) || fail "the job is stuck short of $1 tasks: $(job_field faulty .status)"
    sleep 0.2
  done
}

run_faults() {
  local tasks=$2 least=$3 failing kind seed
  RANDOM=$1
  prepare_api
  start_nodes --nodes 10 --cpus 4 --come-back
  start_fault_proxy
  failing=$(seq -s , 7 50 $((tasks - 1)))
  # Few at a time, so that the job lasts through all the faults.
  play faulty "{run: \"400ms\", failing: \"$failing\"}" \
    "{count: $tasks, maxRunning: $((tasks / least / 4 + 2)), retry: {failures: 1}}" >/dev/null
  # Each kind comes once in every round, in an order that the seed decides.
  for ((FAULTS = 0; FAULTS < least; )); do
    seed=$RANDOM
    for kind in $(printf '%s\n' "${fault_kinds[@]}" | shuffled "$seed"); do
      await_progress $((tasks * FAULTS / (least + ${#fault_kinds[@]}) + 1))
      echo "$kind $(finished_tasks)" >>"$TMP/faults.log"
      inject_fault "$kind"
      FAULTS=$((FAULTS + 1))
    done
  done
  await_progress "$tasks"
}

# A task is right if it never overlapped itself, never started after succeeding, and is stored as it really ended:
# one success, or for those meant to fail, no success and at least the two failures that its retry allows.
audit_faults() {
  awk -v tasks="$1" -v succeeded="$(job_field faulty .status.succeededTasks)" \
    -v failed="$(job_field faulty '[.status.failures[]?.tasks] | join(",")')" '
    function expand(text, set,   parts, ends, n, i, j) {
      n = split(text, parts, ",")
      for (i = 1; i <= n; i++) for (j = (split(parts[i], ends, "-") ? ends[1] : 0) + 0; j <= ends[length(ends)] + 0; j++) set[j] = 1
    }
    $1 == "overlap" || ($1 == "start" && successes[$3]) { wrong[$3] = 1 }
    $1 == "succeed" { successes[$3]++ }
    $1 == "fail" { failures[$3]++ }
    END {
      expand(succeeded, good); expand(failed, bad)
      for (task = 0; task < tasks; task++) {
        if (task % 50 == 7) ok = (task in bad) && !(task in good) && !successes[task] && failures[task] >= 2
        else ok = (task in good) && !(task in bad) && successes[task] == 1
        if (ok && !wrong[task]) right++; else print "task " task " is recorded wrongly" > "/dev/stderr"
      }
      print right + 0
    }' "$TMP/standin.log"
}
