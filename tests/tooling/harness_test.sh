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

# listed TEXT LENGTH: the names of the tests of that length, in a file of three tests that also holds TEXT.
listed() { sample "$1"$'\ntest_a() { :; }\ntest_b() { :; }\ntest_c() { :; }' -l -s "$2" | sed 's/.*:test_//' | xargs; }

test_each_test_is_either_short_or_long() {
  prints 'a b c' listed '' short
  prints 'a b c' listed long long
  prints 'a c' listed 'long test_b' short
  prints b listed 'long test_b' long
  prints 'a b c' listed 'long test_b' all
  prints 'a c' listed 'long --except test_a test_c' short
  prints b listed 'long --except test_a test_c' long
}

test_a_short_run_says_how_many_tests_it_left_out() {
  local text='long test_b; test_a() { :; }; test_b() { false; }'
  assert_contains "$(sample "$text" -s short)" "1 left to hack/test long" "1 passed, 0 failed"
  assert_fails sample "$text"
  assert_contains "$OUTPUT" "1 passed, 1 failed"
}

test_a_mark_for_a_test_that_does_not_exist_is_a_failure() {
  assert_fails sample 'long --except test_renamed; test_a() { :; }' -s short
  assert_contains "$OUTPUT" "test_renamed, which is not a test" "cannot be loaded"
}
