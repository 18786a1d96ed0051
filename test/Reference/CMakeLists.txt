refops_tool(print-tolerances NO_PCH SOURCES print-tolerances.cpp USES RefOps::Loader)
