add_executable(test-capi test-capi.c)
set_target_properties(test-capi PROPERTIES C_STANDARD 99 C_EXTENSIONS OFF)
target_compile_options(test-capi PRIVATE -Wall -Wextra -pedantic)
target_link_libraries(test-capi PRIVATE RefOps::CAPI)

foreach(name calls session)
  add_executable(test-c-${name} test-${name}.c)
  target_compile_options(test-c-${name} PRIVATE -Wall -Wextra -pedantic)
  target_link_libraries(test-c-${name} PRIVATE RefOps::CAPI)
endforeach()

# It opens the library itself, as an interpreter does.
add_executable(test-host test-host.c)
target_compile_options(test-host PRIVATE -Wall -Wextra)
target_include_directories(test-host PRIVATE ${PROJECT_SOURCE_DIR}/include)
target_compile_definitions(test-host PRIVATE LIBRARY="$<TARGET_FILE:RefOpsCAPI>")
target_link_libraries(test-host PRIVATE -pthread ${CMAKE_DL_LIBS})
add_dependencies(test-host RefOpsCAPI)

# Debian has MLIR's C API only as an archive, whose target would bring the
# static MLIR with it.
add_executable(test-c-dialect test-dialect.c)
set_target_properties(test-c-dialect PROPERTIES LINKER_LANGUAGE CXX)
target_compile_options(test-c-dialect PRIVATE -Wall -Wextra)
target_include_directories(test-c-dialect SYSTEM PRIVATE ${MLIR_INCLUDE_DIRS})
target_link_libraries(test-c-dialect PRIVATE
  RefOps::CAPI $<TARGET_FILE:MLIRCAPIIR> MLIR LLVM)
