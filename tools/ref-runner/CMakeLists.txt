refops_command(ref-runner runnerMain
  Call.cpp Inputs.cpp Reports.cpp Timing.cpp TraceFolder.cpp ref-runner.cpp)
