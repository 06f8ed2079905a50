find_package(nlohmann_json 3.11 REQUIRED)

slotwarden_library(api PUBLIC base nlohmann_json::nlohmann_json)
