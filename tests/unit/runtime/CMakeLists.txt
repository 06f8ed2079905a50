slotwarden_tests(runtime_test unit runtime)
