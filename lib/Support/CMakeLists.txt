refops_library(Support
  SOURCES
    Blocks.cpp
    Constants.cpp
    Entry.cpp
    Generic.cpp
    Index.cpp
    Loops.cpp
    Membership.cpp
    Parts.cpp
    Retype.cpp
    Softmax.cpp
    Sources.cpp
    TraceSizes.cpp
  USES RefOps::Dialect)
