add_executable(listener main.cpp)
set_target_properties(listener PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
target_link_libraries(listener PRIVATE slot)
