refops_tool(ref-differential
  SOURCES
    BlockSteps.cpp
    Check.cpp
    ControlSteps.cpp
    Emulation.cpp
    Generate.cpp
    GenericSteps.cpp
    NamedSteps.cpp
    Ops.cpp
    Products.cpp
    RefSteps.cpp
    UpstreamSteps.cpp
    ViewSteps.cpp
    Writer.cpp
    ref-differential.cpp
  USES RefOps::Engine)
