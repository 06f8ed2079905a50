slotwarden_library(effects PUBLIC runs kube metrics)
