refops_stage(Fusion
  SOURCES
    Fuse.cpp
    PrepareProducts.cpp
    TileGroups.cpp
  USES RefOps::Graph)
