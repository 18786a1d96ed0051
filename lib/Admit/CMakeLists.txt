refops_stage(Admit
  SOURCES
    Advice.cpp
    CheckOperands.cpp
    CheckSizes.cpp
    Checker.cpp
    ControlSpellings.cpp
    DropFlags.cpp
    Growth.cpp
    IntegerSpellings.cpp
    LowerLoops.cpp
    RefuseUnsupported.cpp
    Respell.cpp
    SelectEntry.cpp
  USES RefOps::IR)
