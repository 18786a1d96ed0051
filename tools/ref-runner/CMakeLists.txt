refops_tool(ref-runner NO_PCH
  SOURCES Call.cpp Inputs.cpp Reports.cpp Timing.cpp TraceFolder.cpp ref-runner.cpp
  USES RefOpsToolSupport)
