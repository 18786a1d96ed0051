refops_library(Strategy
  SOURCES LoopSchedule.cpp ProductSchedule.cpp Strategy.cpp Target.cpp
    TileModel.cpp
  USES RefOps::Support)
refops_tablegen(RefOpsStrategy lib/Strategy/Passes.td
  Passes.h.inc -gen-pass-decls -name=RefStrategy)
