slotwarden_library(cli_session PUBLIC cli_terminal kube)
