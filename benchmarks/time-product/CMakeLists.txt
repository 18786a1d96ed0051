# The one program that links the peers. It is built for this machine's CPU.

find_library(REFOPS_LIBXSMM xsmm REQUIRED)

refops_tool(time-product NO_PCH
  SOURCES Libxsmm.cpp OneDnn.cpp OpenBlas.cpp Problem.cpp RefOps.cpp Timing.cpp
    time-product.cpp
  # LLVM's OpenMP comes first and so serves oneDNN too: the peers share one pool.
  USES ${REFOPS_OPENMP_LIBRARY} RefOps::Loader ${REFOPS_LIBXSMM}
    ${REFOPS_PEERS}/lib/libdnnl.so ${REFOPS_PEERS}/lib/libopenblas.so)
set_target_properties(time-product PROPERTIES EXCLUDE_FROM_ALL ON)
target_include_directories(time-product SYSTEM PRIVATE ${REFOPS_PEERS}/include)
target_compile_options(time-product PRIVATE -O3 -march=native
  -mprefer-vector-width=512 -ffp-contract=fast -fopenmp)
