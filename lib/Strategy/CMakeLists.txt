refops_stage(Strategy
  SOURCES
    Accesses.cpp
    BlockSchedule.cpp
    DotSchedule.cpp
    FindGroups.cpp
    Group.cpp
    GroupSchedule.cpp
    HiddenKeys.cpp
    LoopSchedule.cpp
    SpareGroups.cpp
    Strategy.cpp
    TileModel.cpp
    TileSchedule.cpp
  USES RefOps::IR)
