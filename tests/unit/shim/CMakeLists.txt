slotwarden_tests(shim_test unit hook rapidcheck)
