refops_tool(frozen-c-caller NO_PCH SOURCES frozen-c-caller.c USES RefOps::CAPI)
refops_tool(frozen-cpp-caller NO_PCH SOURCES frozen-cpp-caller.cpp USES RefOps::Loader)
refops_tool(frozen-c-names NO_PCH SOURCES frozen-c-names.c USES RefOps::CAPI)
refops_tool(frozen-cpp-names NO_PCH SOURCES frozen-cpp-names.cpp USES RefOps::Loader)
