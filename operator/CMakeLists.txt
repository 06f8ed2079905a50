find_package(CLI11 REQUIRED)

slotwarden_program(slotwarden-operator controller release CLI11::CLI11)
