refops_library(Session
  SOURCES NewStates.cpp Progress.cpp Session.cpp SessionOptions.cpp
    SessionState.cpp SizedCode.cpp Waiting.cpp
  USES RefOps::Loader)
