slotwarden_library(admission PUBLIC api)
