refops_tool(ref-differential
  SOURCES
    Check.cpp
    Emulation.cpp
    Generate.cpp
    RefSteps.cpp
    UpstreamSteps.cpp
    Writer.cpp
    ref-differential.cpp
  USES RefOps::Engine)
