find_package(spdlog REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(Threads REQUIRED)

slotwarden_library(runtime PUBLIC api Threads::Threads PRIVATE spdlog::spdlog nlohmann_json::nlohmann_json)
