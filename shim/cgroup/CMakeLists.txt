slotwarden_library(cgroup PUBLIC api)
