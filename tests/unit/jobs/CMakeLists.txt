slotwarden_tests(jobs_test unit jobs)
