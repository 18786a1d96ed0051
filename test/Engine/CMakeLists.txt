find_package(Threads REQUIRED)
refops_tool(test-embedding
  SOURCES test-embedding.cpp
  USES RefOps::Loader Threads::Threads)
refops_tool(test-session NO_PCH SOURCES test-session.cpp USES RefOps::Session)
