slotwarden_library(cli_objects PUBLIC cli_session queue)
