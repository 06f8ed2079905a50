find_package(Threads REQUIRED)

add_executable(faultproxy main.cpp)
set_target_properties(faultproxy PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
target_link_libraries(faultproxy PRIVATE base Threads::Threads)
