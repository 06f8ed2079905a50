find_package(prometheus-cpp REQUIRED)

slotwarden_library(metrics PUBLIC runtime PRIVATE http prometheus-cpp::core)
