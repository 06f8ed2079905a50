find_library(SECCOMP_LIBRARY seccomp REQUIRED)
add_executable(compile-allowlist filter/main.cpp)
target_link_libraries(compile-allowlist PRIVATE slot ${SECCOMP_LIBRARY})
set_target_properties(compile-allowlist PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
add_custom_command(OUTPUT allowlist.cpp COMMAND compile-allowlist allowlist.cpp DEPENDS compile-allowlist)
set_source_files_properties(${CMAKE_CURRENT_BINARY_DIR}/allowlist.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

slotwarden_library(hook PUBLIC slot)
target_sources(hook PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/allowlist.cpp)
slotwarden_program(slotwarden-hook hook)

# Static, because it runs on the host with whatever libraries that has, and twice for every container.
# The sanitizers need a dynamic program.
if(NOT SLOTWARDEN_SANITIZE)
  target_link_options(slotwarden-hook PRIVATE -static LINKER:--gc-sections)
  # Mapping its own code is a good part of its time, so the linker must be able to drop what it does not call.
  foreach(library base api cgroup slot hook)
    target_compile_options(${library} PRIVATE -ffunction-sections -fdata-sections)
  endforeach()
endif()
