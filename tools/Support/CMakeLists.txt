# What ref-runner and ref-compile share. It exits and prints, so it is no library
# to install.
find_package(Threads REQUIRED)
add_library(RefOpsToolSupport STATIC OutputFiles.cpp Tool.cpp)
refops_configure(RefOpsToolSupport NO_PCH)
target_include_directories(RefOpsToolSupport PUBLIC ${PROJECT_SOURCE_DIR}/tools)
target_compile_definitions(RefOpsToolSupport PRIVATE
  REFOPS_VERSION="${PROJECT_VERSION}")
target_link_libraries(RefOpsToolSupport PUBLIC RefOps::Session Threads::Threads)
