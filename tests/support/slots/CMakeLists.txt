# Runs inside busybox containers, which have no libraries, so it is static and never sanitized.
set_directory_properties(PROPERTIES COMPILE_OPTIONS "-Wall;-Wextra;-Werror" LINK_OPTIONS -static)
add_executable(fill-by-mmap fill_by_mmap.cpp)
set_target_properties(fill-by-mmap PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
