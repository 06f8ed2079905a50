slotwarden_library(helm PUBLIC kube PRIVATE api)
