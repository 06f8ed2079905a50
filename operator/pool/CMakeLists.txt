slotwarden_library(pool PUBLIC negotiator kube metrics)
