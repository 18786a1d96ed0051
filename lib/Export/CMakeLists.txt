target_sources(RefOpsEngine PRIVATE
  AheadOfTime.cpp
  CHeader.cpp
  Dispatch.cpp
  ObjectWeights.cpp
  SharedLibrary.cpp
  StackMeter.cpp)
