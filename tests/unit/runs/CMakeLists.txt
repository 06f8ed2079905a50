slotwarden_tests(runs_test unit runs)
