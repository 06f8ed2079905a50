# shellcheck shell=bash disable=SC2016 # the sample test files are quoted on purpose
# The runner is trusted by every other tier, so it must fail when they do.

# sample TEXT [OPTION...]: runs a test file that holds TEXT.
sample() {
  echo "$1" >"$TMP/sample_test.sh"
  OUTER=$TMP tests/harness/run "${@:2}" "$TMP/sample_test.sh"
}

test_output_is_shown_only_for_failures() {
  assert_fails sample 'test_a() { echo quiet; }; test_b() { echo loud; false; echo unreachable; }'
  assert_contains "$OUTPUT" loud "1 passed, 1 failed"
  assert_lacks "$OUTPUT" quiet unreachable
}

test_every_assertion_can_fail() {
  local check text='' count=0
  for check in 'assert_eq a b' 'assert_ne a a' 'assert_contains abc a x' 'assert_lacks abc x b' 'assert_matches a ^b' \
    'assert_between 3.5 1 3' 'assert_between "" 0 1' 'assert_json "" true' 'assert_json {} .a==1' 'not true' \
    'not no-such-command' 'prints a echo b' 'consistently 1 false' 'defer false' 'value=$(false; true)' \
    'late() { false; true; }; eventually -t 0 late'; do
    text+="test_$((count += 1))() { $check; }"$'\n'
  done
  assert_fails sample "$text"
  assert_contains "$OUTPUT" "0 passed, $count failed"
}

test_finding_no_test_is_a_failure() {
  assert_fails sample 'helper() { :; }'
  assert_fails sample 'test_a() { :; }' -k nothing
  assert_fails sample 'test_a() { if; }'
  assert_fails tests/harness/run no-such-tier
}

test_a_test_that_hangs_is_ended_and_cleaned_up() {
  assert_fails sample 'time_limit 1
    test_a() { defer touch "$OUTER/cleaned"; sleep 300 & echo $! >"$OUTER/pid"; sleep 300; }'
  assert_contains "$OUTPUT" "timed out after 1 s"
  test -e "$TMP/cleaned"
  eventually not grep -q sleep "/proc/$(<"$TMP/pid")/cmdline"
}

test_tests_run_together_unless_exclusive() {
  sample 'test_a() { touch "$OUTER/a"; eventually test -e "$OUTER/b"; }
    test_b() { touch "$OUTER/b"; eventually test -e "$OUTER/a"; }'
  sample 'exclusive
    hold() { mkdir "$OUTER/lock"; sleep 0.3; rmdir "$OUTER/lock"; }
    test_a() { hold; }; test_b() { hold; }'
}

test_what_setup_file_starts_serves_every_test() {
  sample 'setup_file() { sleep 300 & echo $! >"$FILE_TMP/pid"; }
    teardown_file() { touch "$OUTER/torn-down"; }
    test_a() { kill -0 "$(<"$FILE_TMP/pid")"; }'
  test -e "$TMP/torn-down"
}
