refops_tool(frozen-c-caller NO_PCH SOURCES frozen-c-caller.c USES RefOps::CAPI)
refops_tool(frozen-cpp-caller NO_PCH SOURCES frozen-cpp-caller.cpp USES RefOps::Loader)
