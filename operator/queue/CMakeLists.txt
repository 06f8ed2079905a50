slotwarden_library(queue PUBLIC negotiator)
