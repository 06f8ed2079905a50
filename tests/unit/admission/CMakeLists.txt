slotwarden_tests(admission_test unit admission)
