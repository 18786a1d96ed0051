refops_stage(Fusion
  SOURCES
    Fuse.cpp
    PrepareProducts.cpp
    SkipRows.cpp
    Tokens.cpp
    UnreadRows.cpp
  USES RefOps::Graph)
