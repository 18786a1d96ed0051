cmake_minimum_required(VERSION 3.25)
project(RefOps VERSION 0.2.0 LANGUAGES C CXX)

option(REFOPS_BUILD_TESTS "Build the test suite" ${PROJECT_IS_TOP_LEVEL})
option(REFOPS_INSTALL "Add the rules for installing" ${PROJECT_IS_TOP_LEVEL})
option(REFOPS_IMPORTERS "Read .tflite, .circle and .onnx files" ON)
option(REFOPS_PYTHON "Build the Python package" OFF)
option(REFOPS_WERROR "Treat warnings as errors" OFF)
set(REFOPS_PEERS "" CACHE PATH
  "Where the benchmark's oneDNN and OpenBLAS are; benchmarks/run sets this")

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

find_package(MLIR REQUIRED CONFIG HINTS /usr/lib/llvm-22/lib/cmake/mlir)
if(NOT LLVM_VERSION_MAJOR EQUAL 22)
  message(FATAL_ERROR "RefOps needs MLIR 22, but ${MLIR_DIR} holds "
    "${LLVM_PACKAGE_VERSION}. Set MLIR_DIR to MLIR 22's lib/cmake/mlir.")
endif()

set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
set(CMAKE_ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)

include(cmake/RefOpsTargets.cmake)

# For the tests of object files, and the benchmarks' peers.
find_library(REFOPS_OPENMP_LIBRARY NAMES libomp.so.5 omp HINTS ${LLVM_LIBRARY_DIR})

add_subdirectory(lib)
add_subdirectory(tools)
if(REFOPS_PYTHON)
  add_subdirectory(python)
endif()
if(REFOPS_INSTALL)
  include(cmake/RefOpsInstall.cmake)
endif()
if(REFOPS_BUILD_TESTS)
  add_subdirectory(test)
endif()
if(REFOPS_PEERS)
  add_subdirectory(benchmarks/time-product)
endif()
