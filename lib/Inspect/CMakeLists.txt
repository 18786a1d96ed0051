target_sources(RefOpsEngine PRIVATE
  Profile.cpp
  ReferenceRun.cpp
  Trace.cpp)
