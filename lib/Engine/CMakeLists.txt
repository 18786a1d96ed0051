refops_library(Engine
  SOURCES
    AheadOfTime.cpp
    Backend.cpp
    CHeader.cpp
    Diagnostics.cpp
    Entry.cpp
    Executable.cpp
    Host.cpp
    Jit.cpp
    Lowering.cpp
    Program.cpp
    ProgramLimits.cpp
    ReferenceRun.cpp
    Signatures.cpp
    Weights.cpp
  USES RefOps::Pipelines RefOps::Reference MLIRExecutionEngineShared
    ${CMAKE_DL_LIBS})

# Opened at run time, and only by a program that uses threads. The versioned
# name comes first, since the plain one belongs to a development package.
find_library(REFOPS_OPENMP_LIBRARY NAMES libomp.so.5 omp
  HINTS ${LLVM_LIBRARY_DIR} REQUIRED)
set_source_files_properties(Host.cpp PROPERTIES SKIP_PRECOMPILE_HEADERS ON
  COMPILE_DEFINITIONS REFOPS_OPENMP_LIBRARY="${REFOPS_OPENMP_LIBRARY}")
