slotwarden_tests(health_test unit health)
