# shellcheck shell=bash
# kubectl slot simulate on small files that describe very much.

setup() { export KUBECONFIG=$TMP/absent; }

# simulated JQ: the objects that it yields, with node(NAME; CPUS) and job(NAME; SPEC) at hand, in 2 GiB of memory.
simulated() {
  jq -n 'def node(name; cpus): {kind: "Node", metadata: {name: name},
      status: {allocatable: {cpu: cpus, memory: "900Ti", pods: 1e9}}};
    def job(name; spec): {kind: "SlotJob", metadata: {name: name},
      spec: ({memory: "4Mi", template: {spec: {containers: [{name: "task"}]}}} + spec)};
    {kind: "List", items: ['"$1"']}' >"$TMP/scenario"
  # A sanitizer's address space is vast.
  if ldd "$BUILD/bin/kubectl-slot" | grep 'lib.san' >/dev/null; then
    kubectl-slot simulate -o json -f "$TMP/scenario"
  else
    prlimit --as=$((2 << 30)) kubectl-slot simulate -o json -f "$TMP/scenario"
  fi
}

# too_much JQ PART
too_much() {
  assert_fails simulated "$1"
  assert_contains "$(tr -s ' \n' ' ' <<<"$OUTPUT")" "$2"
}

test_what_would_not_fit_in_memory_is_refused_with_its_cause() {
  too_much 'node("a"; 1e9), (range(100) | job("j\(.)"; {count: 1000000, cpus: "1m"}))' 'more than 500000 tasks would start'
  too_much '(range(1000) | node("n\(.)"; 8)), {kind: "SlotPolicy", metadata: {name: "fine"},
    spec: {slots: [range(64) | {name: "s\(.)", cpus: "1m", memory: "4Mi", count: 1024}]}}' '65536000 fixed slots'
  too_much 'range(100) | job("j\(.)"; {count: 1000000}) + {status: {retries: [{tasks: "0-999999", attempts: 1}]}}' \
    '100000000 tasks to be tried again'
  too_much 'job("j"; {retry: {memory: {factor: 1e300, max: "1Gi"}}})' spec.retry.memory.factor
}

test_every_job_on_a_cycle_of_5000_is_told_so() {
  simulated 'node("a"; 1), (range(5000) | job("j\(.)"; {after: ["j\((. + 1) % 5000)"]}))' >"$TMP/result"
  assert_eq "$(jq -c '.waiting | [length, (map(.reason) | unique)]' "$TMP/result")" '[5000,["DependencyCycle"]]'
}

test_the_smallest_weight_still_gives_finite_shares() {
  assert_json "$(simulated 'node("a"; 4), job("a"; {count: 9, user: "a"}), job("b"; {count: 9, user: "b"}),
    {kind: "QuotaGroup", metadata: {name: "default"}, spec: {weights: {"default/a": 1e-320, "default/b": 1e-320}}}')" \
    '[.placements[].job] | sort == ["a", "a", "b", "b"]'
}
