refops_library(Pipelines
  SOURCES Pipelines.cpp Promises.cpp Registration.cpp
  USES RefOps::Admit RefOps::Codegen RefOps::Conversion RefOps::Fusion
    RefOps::Memory RefOps::Strategy RefOps::System)
