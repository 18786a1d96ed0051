refops_tool(test-system NO_PCH
  SOURCES test-system.cpp
  USES RefOps::System)
