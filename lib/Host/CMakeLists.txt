refops_library(Host
  SOURCES Calls.cpp HostCode.cpp
  USES RefOps::Support)
