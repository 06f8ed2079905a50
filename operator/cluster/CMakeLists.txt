slotwarden_library(cluster PUBLIC negotiator)
