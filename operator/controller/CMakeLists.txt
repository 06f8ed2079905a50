slotwarden_library(controller PUBLIC jobs)
