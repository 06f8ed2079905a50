find_package(OpenSSL 3 REQUIRED)

slotwarden_tests(kube_test unit effects kube http metrics OpenSSL::SSL)
