find_package(CLI11 REQUIRED)

add_executable(standin main.cpp kubelet.cpp nodes.cpp)
slotwarden_expose_headers(standin PRIVATE)
set_target_properties(standin PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
target_compile_options(standin PRIVATE -O0 -U_FORTIFY_SOURCE)
target_link_libraries(standin PRIVATE kube CLI11::CLI11)
