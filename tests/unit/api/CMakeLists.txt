slotwarden_tests(api_test unit api)
