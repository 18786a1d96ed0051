refops_library(Engine
  SOURCES
    PlainLoops.cpp
    PlainOps.cpp
  USES RefOps::Reference MLIRExecutionEngineShared)
