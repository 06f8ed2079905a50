slotwarden_tests(install_test unit installer)
