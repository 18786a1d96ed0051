refops_library(Pipelines
  SOURCES Pipelines.cpp Registration.cpp
  USES RefOps::Conversion RefOps::Strategy RefOps::System RefOps::Transforms)
