slotwarden_library(queue PUBLIC admission negotiator)
