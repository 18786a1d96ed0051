file(GLOB_RECURSE sources CONFIGURE_DEPENDS
  ${PROJECT_SOURCE_DIR}/lib/* ${PROJECT_SOURCE_DIR}/include/*)
add_custom_command(OUTPUT SourcesDigest.inc
  COMMAND ${CMAKE_COMMAND} -DROOT=${PROJECT_SOURCE_DIR} -DOUTPUT=SourcesDigest.inc
    -P ${PROJECT_SOURCE_DIR}/cmake/DigestSources.cmake
  DEPENDS ${sources}
  VERBATIM)

refops_library(Engine
  SOURCES
    AheadOfTime.cpp
    Backend.cpp
    Bytecode.cpp
    CHeader.cpp
    Cache.cpp
    CodeUnit.cpp
    Constants.cpp
    CpuFeatures.cpp
    Diagnostics.cpp
    Dispatch.cpp
    Entry.cpp
    Executable.cpp
    Host.cpp
    Image.cpp
    Jit.cpp
    Lowering.cpp
    ObjectWeights.cpp
    OpenMP.cpp
    Outline.cpp
    Profile.cpp
    Program.cpp
    ProgramLimits.cpp
    ReferenceRun.cpp
    Selection.cpp
    Settings.cpp
    SharedLibrary.cpp
    Signatures.cpp
    Trace.cpp
    Weights.cpp
    ${CMAKE_CURRENT_BINARY_DIR}/SourcesDigest.inc
  USES RefOps::Pipelines RefOps::Reference ${CMAKE_DL_LIBS})
