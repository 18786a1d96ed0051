# How every RefOps library, tool and TableGen file is built.

# refops_configure(target [NO_PCH]): the settings that all of our C++ shares.
function(refops_configure target)
  target_include_directories(${target} PRIVATE
    ${PROJECT_SOURCE_DIR}/lib ${PROJECT_BINARY_DIR}/lib)
  target_include_directories(${target} PUBLIC
    $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
    $<BUILD_INTERFACE:${PROJECT_BINARY_DIR}/include>)
  target_include_directories(${target} SYSTEM PUBLIC
    $<BUILD_INTERFACE:${LLVM_INCLUDE_DIRS}>
    $<BUILD_INTERFACE:${MLIR_INCLUDE_DIRS}>)
  target_compile_features(${target} PUBLIC cxx_std_17)
  target_compile_options(${target} PRIVATE -Wall -Wextra -Wno-unused-parameter
    $<$<BOOL:${REFOPS_WERROR}>:-Werror>)
  if(NOT "NO_PCH" IN_LIST ARGN)
    target_precompile_headers(${target} REUSE_FROM RefOpsPrecompiled)
  endif()
endfunction()

# refops_library(Name [SHARED] [NO_PCH] SOURCES ... [USES ...]) makes
# RefOps::Name. A shared one holds what it uses, and passes none of it on.
function(refops_library name)
  cmake_parse_arguments(ARG "SHARED" "" "SOURCES;USES" ${ARGN})
  if(ARG_SHARED)
    add_library(RefOps${name} SHARED ${ARG_SOURCES})
    # dlclose leaves it loaded: MLIR's and LLVM's statics keep pointers into it.
    target_link_options(RefOps${name} PRIVATE
      LINKER:--exclude-libs,ALL LINKER:-z,nodelete)
    set_target_properties(RefOps${name} PROPERTIES
      VERSION ${PROJECT_VERSION}
      SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
    set(visibility PRIVATE)
  else()
    add_library(RefOps${name} STATIC ${ARG_SOURCES})
    set(visibility PUBLIC)
  endif()
  add_library(RefOps::${name} ALIAS RefOps${name})
  set_target_properties(RefOps${name} PROPERTIES EXPORT_NAME ${name})
  set_property(GLOBAL APPEND PROPERTY REFOPS_LIBRARIES RefOps${name})
  refops_configure(RefOps${name} ${ARG_UNPARSED_ARGUMENTS})
  # Shared MLIR only: a mix with the static libraries registers things twice.
  target_link_libraries(RefOps${name} ${visibility} ${ARG_USES} MLIR LLVM)
endfunction()

# refops_tool(name [NO_PCH] SOURCES ... USES ...) makes bin/name.
function(refops_tool name)
  cmake_parse_arguments(ARG "" "" "SOURCES;USES" ${ARGN})
  add_executable(${name} ${ARG_SOURCES})
  add_executable(RefOps::${name} ALIAS ${name})
  # -fPIC as in the libraries, or the precompiled header would not match.
  set_target_properties(${name} PROPERTIES POSITION_INDEPENDENT_CODE OFF)
  target_compile_options(${name} PRIVATE -fPIC)
  refops_configure(${name} ${ARG_UNPARSED_ARGUMENTS})
  target_link_libraries(${name} PRIVATE ${ARG_USES})
endfunction()

# refops_tablegen(target folder/File.td output flags...) writes the output in
# the build tree's twin of the folder. Paths start at the project's root.
function(refops_tablegen target source output)
  get_filename_component(folder ${PROJECT_BINARY_DIR}/${source} DIRECTORY)
  list(TRANSFORM MLIR_INCLUDE_DIRS PREPEND -I OUTPUT_VARIABLE includes)
  file(MAKE_DIRECTORY ${folder})
  add_custom_command(OUTPUT ${folder}/${output}
    COMMAND ${MLIR_TABLEGEN_EXE} ${ARGN} ${includes}
      -I${PROJECT_SOURCE_DIR}/include -I${PROJECT_SOURCE_DIR}/lib
      ${PROJECT_SOURCE_DIR}/${source}
      --write-if-changed -o ${folder}/${output}
    DEPENDS ${PROJECT_SOURCE_DIR}/${source}
      ${PROJECT_SOURCE_DIR}/lib/Support/RefPass.td
    VERBATIM)
  target_sources(${target} PRIVATE ${folder}/${output})
endfunction()

# refops_stage(Name ...) is a library with the passes of lib/Name/Passes.td.
function(refops_stage name)
  refops_library(${name} ${ARGN})
  refops_tablegen(RefOps${name} lib/${name}/Passes.td
    Passes.h.inc -gen-pass-decls -name=Ref${name})
endfunction()

# Parsing MLIR's headers is most of a file's compile time.
add_library(RefOpsPrecompiled OBJECT ${PROJECT_SOURCE_DIR}/cmake/Precompiled.cpp)
refops_configure(RefOpsPrecompiled NO_PCH)
target_precompile_headers(RefOpsPrecompiled PRIVATE
  <mlir/Dialect/Arith/IR/Arith.h>
  <mlir/Dialect/Bufferization/IR/Bufferization.h>
  <mlir/Dialect/ControlFlow/IR/ControlFlowOps.h>
  <mlir/Dialect/Func/IR/FuncOps.h>
  <mlir/Dialect/Linalg/IR/Linalg.h>
  <mlir/Dialect/Linalg/Transforms/Transforms.h>
  <mlir/Dialect/Math/IR/Math.h>
  <mlir/Dialect/MemRef/IR/MemRef.h>
  <mlir/Dialect/Quant/IR/Quant.h>
  <mlir/Dialect/Quant/IR/QuantTypes.h>
  <mlir/Dialect/SCF/IR/SCF.h>
  <mlir/Dialect/Tensor/IR/Tensor.h>
  <mlir/Dialect/Vector/IR/VectorOps.h>
  <mlir/IR/PatternMatch.h>
  <mlir/Pass/PassManager.h>
  <llvm/ADT/TypeSwitch.h>
  <llvm/Support/FormatVariadic.h>)
