refops_tool(ref-opt SOURCES ref-opt.cpp USES RefOps::Pipelines)
