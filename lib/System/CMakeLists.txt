refops_library(System NO_PCH
  SOURCES Child.cpp ControlGroups.cpp Cpus.cpp Files.cpp Jobs.cpp Mappings.cpp
    PrivateFolder.cpp Team.cpp
  USES -pthread ${CMAKE_DL_LIBS})
