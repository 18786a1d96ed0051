find_program(REFOPS_LIT NAMES lit llvm-lit HINTS ${LLVM_TOOLS_BINARY_DIR} REQUIRED)
set(REFOPS_TEST_PYTHON python3 CACHE STRING "A Python that has test/requirements.txt")
configure_file(lit.site.cfg.py.in lit.site.cfg.py @ONLY)

include(Fuzzers.cmake)

add_subdirectory(CAPI)
add_subdirectory(Compatibility)
add_subdirectory(Differential)
add_subdirectory(Engine)
add_subdirectory(Import)
add_subdirectory(Lint)
add_subdirectory(Reference)
add_subdirectory(System)
add_subdirectory(Tensor)

add_custom_target(check-refops
  COMMAND ${REFOPS_LIT} -sv ${CMAKE_CURRENT_BINARY_DIR}
  DEPENDS ref-opt ref-differential
    ref-compile ref-runner test-capi test-embedding test-session test-c-calls test-c-session
    frozen-c-caller frozen-cpp-caller frozen-c-mapping frozen-cpp-layers frozen-c-names frozen-cpp-names
    frozen-c-states frozen-cpp-states frozen-c-cache frozen-cpp-cache print-tolerances
    RefOpsPlugin test-system test-host
  USES_TERMINAL)
if(REFOPS_PYTHON)
  add_dependencies(check-refops RefOpsPython)
endif()
