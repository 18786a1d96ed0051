file(GLOB_RECURSE sources CONFIGURE_DEPENDS
  ${PROJECT_SOURCE_DIR}/lib/* ${PROJECT_SOURCE_DIR}/include/*)
add_custom_command(OUTPUT SourcesDigest.inc
  COMMAND ${CMAKE_COMMAND} -DROOT=${PROJECT_SOURCE_DIR} -DOUTPUT=SourcesDigest.inc
    -P ${PROJECT_SOURCE_DIR}/cmake/DigestSources.cmake
  DEPENDS ${sources}
  VERBATIM)

# Backend, Runtime, Export and Inspect add their sources to it, since they
# define the methods of one public class.
refops_library(Engine
  SOURCES
    Bytecode.cpp
    Constants.cpp
    Program.cpp
    ProgramLimits.cpp
    Settings.cpp
    Specialize.cpp
    Weights.cpp
    ${CMAKE_CURRENT_BINARY_DIR}/SourcesDigest.inc
  USES RefOps::Pipelines ${CMAKE_DL_LIBS})
