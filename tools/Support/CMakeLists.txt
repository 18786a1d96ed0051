# What ref-runner and ref-compile share. It exits and prints, so it is no library
# to install.
find_package(Threads REQUIRED)
add_library(RefOpsToolSupport STATIC OutputFiles.cpp Tool.cpp)
refops_configure(RefOpsToolSupport NO_PCH)
target_include_directories(RefOpsToolSupport PUBLIC ${PROJECT_SOURCE_DIR}/tools)
target_compile_definitions(RefOpsToolSupport PRIVATE
  REFOPS_VERSION="${PROJECT_VERSION}")
target_link_libraries(RefOpsToolSupport PUBLIC RefOps::Session Threads::Threads)

# refops_command(name function sources...) makes bin/name, from a library that
# has that function of Main.h.
function(refops_command name function)
  add_library(${name}-code STATIC ${ARGN})
  refops_configure(${name}-code NO_PCH)
  target_link_libraries(${name}-code PUBLIC RefOpsToolSupport)
  refops_tool(${name} NO_PCH
    SOURCES ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/Main.cpp USES ${name}-code)
  target_compile_definitions(${name} PRIVATE REFOPS_MAIN=${function})
endfunction()
