slotwarden_library(negotiator PUBLIC api)
