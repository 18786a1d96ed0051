# The Python package, in build/python/refops. MLIR and LLVM are linked into its
# module and hidden, so that no other copy in the process can clash with them.

find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module
  ${SKBUILD_SABI_COMPONENT})
find_package(nanobind 2.5 CONFIG REQUIRED)
find_program(REFOPS_PATCHELF patchelf REQUIRED)

set(package ${CMAKE_CURRENT_BINARY_DIR}/refops)
nanobind_add_module(RefOpsPython NB_STATIC STABLE_ABI NB_SUPPRESS_WARNINGS NOMINSIZE NOSTRIP
  NB_DOMAIN refops core/Arrays.cpp core/Calls.cpp core/Function.cpp core/Glibc.cpp core/Module.cpp)
refops_configure(RefOpsPython NO_PCH)
target_include_directories(RefOpsPython PRIVATE ${PROJECT_SOURCE_DIR}/tools)
target_compile_options(RefOpsPython PRIVATE -O2)
target_compile_definitions(RefOpsPython PRIVATE REFOPS_VERSION="${PROJECT_VERSION}")
set_target_properties(RefOpsPython PROPERTIES OUTPUT_NAME _core
  LIBRARY_OUTPUT_DIRECTORY ${package}
  BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH $ORIGIN)

# By their files, since the targets would bring the shared MLIR along.
get_property(ours GLOBAL PROPERTY REFOPS_LIBRARIES)
list(REMOVE_ITEM ours RefOpsCAPI)
list(APPEND ours RefOpsToolSupport ref-compile-code ref-runner-code)
add_dependencies(RefOpsPython ${ours})
list(TRANSFORM ours REPLACE ".+" "$<TARGET_FILE:\\0>")
file(GLOB upstream ${LLVM_LIBRARY_DIR}/libMLIR*.a ${LLVM_LIBRARY_DIR}/libLLVM*.a)
list(FILTER upstream EXCLUDE REGEX "libMLIR[A-Za-z]*Test")

# LLVM refers to zstd. Our copy has a name of its own, or it would stand in for
# a newer one that another package needs.
find_library(REFOPS_ZSTD NAMES libzstd.so.1 zstd REQUIRED)
find_library(REFOPS_ZLIB NAMES libz.so.1 z REQUIRED)
set(zstd ${package}/libzstd-refops.so)
file(MAKE_DIRECTORY ${package})
add_custom_command(OUTPUT ${zstd}
  COMMAND ${REFOPS_PATCHELF} --set-soname libzstd-refops.so --output ${zstd} ${REFOPS_ZSTD}
  DEPENDS ${REFOPS_ZSTD}
  VERBATIM)

target_link_libraries(RefOpsPython PRIVATE
  -Wl,--start-group ${ours} ${upstream} -Wl,--end-group
  ${zstd} ${REFOPS_ZLIB} -pthread ${CMAKE_DL_LIBS})
# Conda's Python may have loaded an older C++ library.
target_link_options(RefOpsPython PRIVATE -static-libstdc++ LINKER:--wrap=arc4random,--wrap=hypot
  LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/core/exports.map)

set(source ${CMAKE_CURRENT_SOURCE_DIR}/refops)
file(GLOB_RECURSE modules CONFIGURE_DEPENDS RELATIVE ${source}
  refops/*.py refops/*.pyi refops/py.typed refops/*.egg-info)
set(where COMPONENT python EXCLUDE_FROM_ALL)
foreach(module IN LISTS modules)
  get_filename_component(folder ${module} DIRECTORY)
  file(MAKE_DIRECTORY ${package}/${folder})
  file(CREATE_LINK ${source}/${module} ${package}/${module} SYMBOLIC)
  install(FILES ${source}/${module} DESTINATION refops/${folder} ${where})
endforeach()
# What registers the backend of torch.compile, as installing the wheel would.
file(STRINGS ${PROJECT_SOURCE_DIR}/pyproject.toml backend REGEX "torch_backend")
string(REPLACE "\"" "" backend "${backend}")
file(WRITE ${package}-${PROJECT_VERSION}.dist-info/METADATA
  "Name: refops\nVersion: ${PROJECT_VERSION}\n")
file(WRITE ${package}-${PROJECT_VERSION}.dist-info/entry_points.txt
  "[torch_dynamo_backends]\n${backend}\n")
target_sources(RefOpsPython PRIVATE ${zstd})

install(TARGETS RefOpsPython LIBRARY DESTINATION refops ${where})
install(FILES ${zstd} DESTINATION refops ${where})

file(GLOB nanobind_licence ${nanobind_DIR}/../../nanobind-*.dist-info/LICENSE
  ${nanobind_DIR}/../../nanobind-*.dist-info/licenses/LICENSE)
set(doc /usr/share/doc)
set(REFOPS_LICENCES
  llvm=${doc}/libllvm22/copyright
  Apache-2.0=/usr/share/common-licenses/Apache-2.0
  zstd=${doc}/libzstd1/copyright
  libstdc++=${doc}/libstdc++6/copyright
  flatbuffers=${doc}/libflatbuffers-dev/copyright
  protozero=${doc}/libprotozero-dev/copyright
  CACHE STRING "NAME=FILE for the licence of each library within the wheel")
foreach(pair IN LISTS REFOPS_LICENCES ITEMS nanobind=${nanobind_licence})
  string(REGEX MATCH "^([^=]+)=(.*)$" pair ${pair})
  if(EXISTS "${CMAKE_MATCH_2}")
    install(FILES ${CMAKE_MATCH_2} RENAME ${CMAKE_MATCH_1}.txt
      DESTINATION refops/licences ${where})
  else()
    message(WARNING "The wheel will lack the licence of ${CMAKE_MATCH_1}; "
      "see REFOPS_LICENCES.")
  endif()
endforeach()
