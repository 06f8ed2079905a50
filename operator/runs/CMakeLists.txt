slotwarden_library(runs PUBLIC queue)
