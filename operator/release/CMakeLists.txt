slotwarden_library(release PUBLIC kube PRIVATE api)
