slotwarden_library(health PUBLIC queue)
