slotwarden_tests(cli_test unit cli_doctor cli_objects)
