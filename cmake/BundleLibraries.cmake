# Run at install time: copies the libraries that `bundled_program` needs to lib/slotwarden, each with its licence notice.
# The C and C++ runtimes, zlib and OpenSSL stay the system's, so that they get its security updates.

file(GET_RUNTIME_DEPENDENCIES EXECUTABLES ${bundled_program} RESOLVED_DEPENDENCIES_VAR libraries
     PRE_EXCLUDE_REGEXES "^ld-linux" "^lib(c|m|dl|pthread|rt|gcc_s|stdc\\+\\+|z|ssl|crypto)\\.so")

foreach(library IN LISTS libraries)
  file(INSTALL ${library} DESTINATION ${CMAKE_INSTALL_PREFIX}/lib/slotwarden FOLLOW_SYMLINK_CHAIN)
  cmake_path(GET library FILENAME name)
  execute_process(COMMAND dpkg-query --search "*/${name}" OUTPUT_VARIABLE owner ERROR_QUIET)
  string(REGEX MATCH "^[^:]+" package "${owner}")
  if(EXISTS /usr/share/doc/${package}/copyright)
    file(INSTALL /usr/share/doc/${package}/copyright DESTINATION ${CMAKE_INSTALL_PREFIX}/share/doc/kubectl-slot/${package})
  endif()
endforeach()
