# libFuzzer targets, built on request: `ninja fuzzers`. Each links its own
# instrumented copy of the library under test, so any clang build can make them.

add_custom_target(fuzzers)

# Makes ${library}Fuzzed from the same sources and dependencies.
function(refops_instrumented_copy library)
  get_target_property(folder ${library} SOURCE_DIR)
  get_target_property(sources ${library} SOURCES)
  list(FILTER sources INCLUDE REGEX "\\.cpp$")
  list(TRANSFORM sources PREPEND ${folder}/)
  set(copy ${library}Fuzzed)
  add_library(${copy} STATIC EXCLUDE_FROM_ALL ${sources})
  # A header that was precompiled without ASan does not match.
  refops_configure(${copy} NO_PCH)
  set_target_properties(${copy} PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
  set(flags -gline-tables-only -fsanitize=fuzzer,address,undefined
    -fno-sanitize-recover=all)
  target_compile_options(${copy} PUBLIC ${flags})
  target_link_options(${copy} PUBLIC ${flags})
  get_target_property(uses ${library} LINK_LIBRARIES)
  target_link_libraries(${copy} PUBLIC ${uses})
endfunction()

# refops_fuzzer(name RefOpsLibrary) makes bin/name from name.cpp.
function(refops_fuzzer name library)
  if(NOT CMAKE_CXX_COMPILER_ID STREQUAL "Clang")
    return()
  endif()
  if(NOT TARGET ${library}Fuzzed)
    refops_instrumented_copy(${library})
  endif()
  add_executable(${name} EXCLUDE_FROM_ALL ${name}.cpp)
  refops_configure(${name} NO_PCH)
  target_link_libraries(${name} PRIVATE ${library}Fuzzed)
  add_dependencies(fuzzers ${name})
endfunction()
