find_package(fmt REQUIRED)

# fmt is compiled in, because the hook is a static program and Debian ships no libfmt.a.
slotwarden_library(base PUBLIC)
target_compile_definitions(base PRIVATE SLOTWARDEN_VERSION="${PROJECT_VERSION}")
set_source_files_properties(fmt_instances.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
# Nothing is formatted by locale, and the code for that would be a third of the hook.
target_compile_definitions(base PUBLIC "FMT_STATIC_THOUSANDS_SEPARATOR=','")
