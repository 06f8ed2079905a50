find_package(nlohmann_json REQUIRED)
find_package(tomlplusplus REQUIRED)

slotwarden_library(installer PUBLIC base nlohmann_json::nlohmann_json PRIVATE tomlplusplus::tomlplusplus)
