slotwarden_tests(agent_test unit agent)
