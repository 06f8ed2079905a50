find_package(CLI11 REQUIRED)

slotwarden_program(kubectl-slot cli_commands CLI11::CLI11)

# kubectl completes a plugin's arguments by running a program of this name.
add_custom_command(TARGET kubectl-slot POST_BUILD
                   COMMAND ${CMAKE_COMMAND} -E create_symlink kubectl-slot kubectl_complete-slot
                   WORKING_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
