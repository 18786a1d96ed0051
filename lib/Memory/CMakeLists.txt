refops_stage(Memory
  SOURCES
    BindBuffers.cpp
    BlockPacking.cpp
    Bufferize.cpp
    CheckFirst.cpp
    InPlaceParts.cpp
    OutlineKernels.cpp
    PackConstants.cpp
    Panels.cpp
    PlanWorkspace.cpp
    SeenKeys.cpp
    SizeGuards.cpp
    States.cpp
    Temporaries.cpp
    TileGroups.cpp
  USES RefOps::IR RefOps::System RefOps::Tensor)
