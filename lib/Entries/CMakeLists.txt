refops_library(Entries
  SOURCES Diagnostics.cpp Selection.cpp Signatures.cpp States.cpp Summary.cpp
  USES RefOps::Reference RefOps::Support)
