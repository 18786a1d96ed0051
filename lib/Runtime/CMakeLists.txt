target_sources(RefOpsEngine PRIVATE
  Cache.cpp
  Executable.cpp
  Host.cpp
  Image.cpp
  Jit.cpp)
