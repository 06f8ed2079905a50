slotwarden_library(hook PUBLIC slot)
slotwarden_program(slotwarden-hook hook)

# Static, because it runs on the host with whatever libraries that has, and twice for every container.
# The sanitizers need a dynamic program.
find_library(SECCOMP_ARCHIVE libseccomp.a REQUIRED)
target_link_libraries(hook PRIVATE ${SECCOMP_ARCHIVE})
if(NOT SLOTWARDEN_SANITIZE)
  target_link_options(slotwarden-hook PRIVATE -static LINKER:--gc-sections)
endif()
