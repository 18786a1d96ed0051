// LLVM and the C++ library would need glibc 2.36 for this function alone, which
// rules out Ubuntu 22.04 and RHEL 9. The linker sends their calls here.

#include <cstdint>
#include <cstdlib>
#include <unistd.h>

// NOLINTNEXTLINE(bugprone-reserved-identifier,readability-identifier-naming)
extern "C" uint32_t __wrap_arc4random() {
  uint32_t chance = 0;
  if (getentropy(&chance, sizeof chance) != 0)
    std::abort();
  return chance;
}
