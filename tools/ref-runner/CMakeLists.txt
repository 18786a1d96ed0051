refops_tool(ref-runner NO_PCH
  SOURCES Call.cpp Inputs.cpp LayerTimes.cpp Reports.cpp Timing.cpp ref-runner.cpp
  USES RefOpsToolSupport)
