add_executable(dispatch_bench EXCLUDE_FROM_ALL main.cpp)
set_target_properties(dispatch_bench PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
target_link_libraries(dispatch_bench PRIVATE runs kube)
