// These functions alone would need a glibc after 2.34, which rules out RHEL 9.
// The linker sends their calls here.

#include <cmath>
#include <cstdint>
#include <cstdlib>
#include <unistd.h>

// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming)
extern "C" uint32_t __wrap_arc4random() {
  uint32_t chance = 0;
  if (getentropy(&chance, sizeof chance) != 0)
    std::abort();
  return chance;
}

extern "C" double __wrap_hypot(double x, double y) {
  return static_cast<double>(hypotl(x, y));
}
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)
