find_package(GTest REQUIRED)
include(GoogleTest)

# Each folder beneath a tier that has a CMakeLists.txt is a target. Support libraries come first.
file(GLOB support CONFIGURE_DEPENDS support/*/CMakeLists.txt)
file(GLOB tiers CONFIGURE_DEPENDS */*/CMakeLists.txt fuzz/CMakeLists.txt)
set(lists ${support} ${tiers})
list(REMOVE_DUPLICATES lists)
foreach(list IN LISTS lists)
  cmake_path(GET list PARENT_PATH folder)
  add_subdirectory(${folder})
endforeach()
