find_package(nlohmann_json REQUIRED)
find_package(yaml-cpp REQUIRED)

slotwarden_library(kube PUBLIC api runtime nlohmann_json::nlohmann_json PRIVATE http yaml-cpp)
