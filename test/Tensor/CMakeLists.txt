# libFuzzer targets, built on request: ninja fuzz-npy fuzz-literal. They have
# their own instrumented copy of the library, so any clang build can make them.
if(NOT CMAKE_CXX_COMPILER_ID STREQUAL "Clang")
  return()
endif()

get_target_property(sources RefOpsTensor SOURCES)
list(TRANSFORM sources PREPEND ${PROJECT_SOURCE_DIR}/lib/Tensor/)
add_library(RefOpsFuzzedTensor STATIC EXCLUDE_FROM_ALL ${sources})
refops_configure(RefOpsFuzzedTensor NO_PCH)
set_target_properties(RefOpsFuzzedTensor PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
set(flags -g -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all)
target_compile_options(RefOpsFuzzedTensor PUBLIC ${flags})
target_link_options(RefOpsFuzzedTensor PUBLIC ${flags})
target_link_libraries(RefOpsFuzzedTensor PUBLIC LLVM)

foreach(name fuzz-npy fuzz-literal)
  add_executable(${name} EXCLUDE_FROM_ALL ${name}.cpp)
  refops_configure(${name} NO_PCH)
  target_link_libraries(${name} PRIVATE RefOpsFuzzedTensor)
endforeach()
