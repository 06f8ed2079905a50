find_package(CLI11 REQUIRED)

slotwarden_program(slotwarden-operator controller helm CLI11::CLI11)
