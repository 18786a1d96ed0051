refops_stage(Memory
  SOURCES
    BindBuffers.cpp
    Bufferize.cpp
    InPlaceParts.cpp
    PackConstants.cpp Panels.cpp
    PlanWorkspace.cpp
    SizeGuards.cpp States.cpp
  USES RefOps::Graph RefOps::Tensor)
