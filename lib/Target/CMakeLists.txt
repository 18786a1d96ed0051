refops_library(Target
  SOURCES
    CpuFeatures.cpp
    Dots.cpp
    Interface.cpp
    Schedule.cpp
    Target.cpp)
