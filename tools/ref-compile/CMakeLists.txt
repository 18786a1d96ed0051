refops_tool(ref-compile NO_PCH SOURCES ref-compile.cpp USES RefOpsToolSupport)
