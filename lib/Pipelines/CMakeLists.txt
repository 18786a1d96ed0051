refops_library(Pipelines
  SOURCES LowerEntries.cpp Pipelines.cpp Promises.cpp Registration.cpp
  USES RefOps::Admit RefOps::Codegen RefOps::Conversion RefOps::Entries
    RefOps::Fusion RefOps::Host RefOps::Memory RefOps::Strategy RefOps::System
    RefOps::Winograd)
