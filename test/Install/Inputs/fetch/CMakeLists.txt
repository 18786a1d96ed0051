# A user's project that fetches RefOps. scripts/check-package builds it.
cmake_minimum_required(VERSION 3.25)
project(Fetch LANGUAGES C CXX)

include(FetchContent)
FetchContent_Declare(RefOps GIT_REPOSITORY ${REPOSITORY} GIT_TAG ${COMMIT}
  OVERRIDE_FIND_PACKAGE)
FetchContent_MakeAvailable(RefOps)

foreach(example aot embed-c embed-cpp frontend generate)
  add_subdirectory(${refops_SOURCE_DIR}/examples/${example} ${example})
endforeach()
