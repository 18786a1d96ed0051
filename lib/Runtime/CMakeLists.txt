refops_library(Session
  SOURCES NewStates.cpp
  USES RefOps::Loader)
