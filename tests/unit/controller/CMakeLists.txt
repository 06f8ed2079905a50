slotwarden_tests(controller_test unit simulation)

# Or the linker would give the simulation these files' unoptimised copies of the standard library.
if(NOT SLOTWARDEN_SANITIZE)
  target_compile_options(controller_test PRIVATE -O2)
endif()
