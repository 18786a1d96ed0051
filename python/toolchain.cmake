# For pip: MLIR's own clang and lld where they are installed, since they build
# much faster. A CMAKE_CXX_COMPILER that the user defines comes first.

find_program(REFOPS_CLANG clang++-22)
find_program(REFOPS_LLD ld.lld-22)
if(REFOPS_CLANG AND REFOPS_LLD AND NOT DEFINED CACHE{CMAKE_CXX_COMPILER})
  set(CMAKE_C_COMPILER clang-22)
  set(CMAKE_CXX_COMPILER ${REFOPS_CLANG})
  set(CMAKE_MODULE_LINKER_FLAGS_INIT -fuse-ld=lld)
endif()
