slotwarden_tests(cli_test unit cli)
