target_sources(RefOpsEngine PRIVATE
  Backend.cpp
  CodeUnit.cpp
  Lowering.cpp
  OpenMP.cpp)
