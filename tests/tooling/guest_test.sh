# shellcheck shell=bash disable=SC2016 # the sample test files are quoted on purpose
# hack/guest accounts for every test, whatever becomes of the guest.

exclusive      # the first test may have to install QEMU
time_limit 900

setup() {
  export SLOTWARDEN_STATE=$TMP/state
  samples=$(mktemp -d "$BUILD/samples.XXXXXX") # the guest sees the build folder, and not $TMP
  defer rm -r "$samples"
}

test_a_crash_fails_the_tests_that_it_cut_off_and_spares_other_guests() {
  echo 'exclusive
    test_before() { :; }
    test_crash() { [[ $SLOTWARDEN_GUEST ]]; echo c >/proc/sysrq-trigger; }
    test_after() { :; }' >"$samples/crash_test.sh"
  printf '%s\n' 'guest_options --memory 512' 'test_passes() { :; }' 'test_fails() { false; }' >"$samples/other_test.sh"
  assert_fails hack/guest test "$samples"/{crash,other}_test.sh
  assert_contains "$OUTPUT" "the guest crashed" "Kernel panic" "crash_test.sh:test_"{crash,after}" (did not run to its end)"
  assert_lacks "$OUTPUT" test_{before,passes,fails}" (did not run"
  assert_eq "${OUTPUT##*$'\n'}" "2 passed, 3 failed"
}

test_so_does_running_out_of_time() {
  echo 'test_a() { sleep 600; }; test_b() { sleep 600; }' >"$samples/slow_test.sh"
  assert_fails env SLOTWARDEN_GUEST_TIMEOUT=1 hack/guest test "$samples/slow_test.sh"
  assert_contains "$OUTPUT" "the guest ran out of its 1 s" "slow_test.sh:test_"{a,b}" (did not run to its end)"
  assert_eq "${OUTPUT##*$'\n'}" "0 passed, 2 failed"
}
