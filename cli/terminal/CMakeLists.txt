slotwarden_library(cli_terminal PUBLIC runtime)
