slotwarden_tests(queue_test unit queue rapidcheck)
