refops_library(Entries
  SOURCES Diagnostics.cpp Padding.cpp Selection.cpp Signatures.cpp States.cpp
    Subscripts.cpp Summary.cpp
  USES RefOps::Reference RefOps::Support)
