# shellcheck shell=bash disable=SC2016 # commands for the pool are quoted on purpose
# hack/condor gives a working HTCondor pool, and leaves the machine as it found it.

setup() {
  mkdir "$TMP/pools"
  export TMPDIR=$TMP/pools
}

# processes_in PID_NAMESPACE
processes_in() { find /proc/[0-9]*/ns/pid -lname "${1//[][]/?}" 2>/dev/null || true; }

test_the_pool_runs_a_job() {
  printf '%s = 1\n' NEGOTIATOR_{CYCLE_DELAY,INTERVAL,MIN_INTERVAL} >"$TMP/config"
  hack/condor run --config "$TMP/config" bash -ec 'cd "$CONDOR_FILES"
    condor_submit executable=/bin/echo arguments=hello output=out log=log -queue 1 </dev/null
    condor_wait log
    cp out "$1"' bash "$TMP"
  prints hello cat "$TMP/out"
}

test_the_configuration_and_the_exit_status_are_the_callers() {
  echo 'UID_DOMAIN = elsewhere' >"$TMP/config"
  assert_fails hack/condor run --config "$TMP/config" bash -c 'condor_config_val UID_DOMAIN; exit 7'
  assert_contains "$OUTPUT" elsewhere
  assert_eq "$STATUS" 7
  prints '' ls "$TMP/pools"
}

test_an_interrupted_pool_leaves_nothing() {
  local pool
  background pool hack/condor run bash -c 'readlink /proc/self/ns/pid >"$1/namespace"; sleep infinity' bash "$TMP"
  pool=$!
  eventually -t 240 test -s "$TMP/namespace"
  assert_ne "$(processes_in "$(<"$TMP/namespace")")" ''
  kill $pool
  wait $pool || assert_eq $? 130
  eventually prints '' processes_in "$(<"$TMP/namespace")"
  prints '' ls "$TMP/pools"
}
