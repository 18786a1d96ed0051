refops_stage(Fusion
  SOURCES
    Fuse.cpp
    PrepareProducts.cpp
  USES RefOps::Graph)
