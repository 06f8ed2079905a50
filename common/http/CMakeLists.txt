find_package(cpprestsdk REQUIRED)
find_package(OpenSSL 3 REQUIRED)

slotwarden_library(http PUBLIC runtime PRIVATE cpprestsdk::cpprest OpenSSL::SSL)
# cpprestsdk's macro U() breaks fmt, and the coroutine support of Boost 1.74 does not compile with g++ 12.
target_compile_definitions(http PRIVATE _TURN_OFF_PLATFORM_STRING BOOST_ASIO_DISABLE_CO_AWAIT)
# libcpprest keeps its own copies of its templates' type information, which UBSan takes for other types.
if(SLOTWARDEN_SANITIZE MATCHES undefined)
  target_compile_options(http PRIVATE -fno-sanitize=vptr)
endif()
# Boost.Asio has fences, which ThreadSanitizer does not model.
if(SLOTWARDEN_SANITIZE MATCHES thread)
  target_compile_options(http PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-tsan>)
endif()
