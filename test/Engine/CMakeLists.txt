find_package(Threads REQUIRED)
refops_tool(test-embedding
  SOURCES test-embedding.cpp
  USES RefOps::Loader Threads::Threads)
