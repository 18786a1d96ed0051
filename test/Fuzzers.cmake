# libFuzzer targets, built on request in the sanitize preset: `ninja fuzzers`.

add_custom_target(fuzzers)

# refops_fuzzer(name RefOpsLibrary) makes bin/name from name.cpp.
function(refops_fuzzer name library)
  if(NOT CMAKE_CXX_COMPILER_ID STREQUAL "Clang"
     OR NOT CMAKE_CXX_FLAGS MATCHES "-fsanitize=address")
    return()
  endif()
  # Spelt out, as -fsanitize=fuzzer-no-link would not match the precompiled header.
  target_compile_options(${library} PRIVATE
    -fsanitize-coverage=inline-8bit-counters,pc-table,trace-cmp,indirect-calls)
  add_executable(${name} EXCLUDE_FROM_ALL ${name}.cpp)
  refops_configure(${name} NO_PCH)
  target_link_libraries(${name} PRIVATE ${library} -fsanitize=fuzzer)
  add_dependencies(fuzzers ${name})
endfunction()
