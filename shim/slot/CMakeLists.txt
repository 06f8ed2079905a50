slotwarden_library(slot PUBLIC cgroup)
