// Ends a test at its first error or false condition.

#ifndef REFOPS_TEST_ENGINE_EXPECT_H
#define REFOPS_TEST_ENGINE_EXPECT_H

#include "llvm/Support/Error.h"

inline const llvm::ExitOnError check("unexpected error: ");

inline void expectAt(bool holds, const char *condition, int line) {
  if (!holds)
    check(llvm::createStringError("line %d: %s is false", line, condition));
}
#define EXPECT(...) expectAt(__VA_ARGS__, #__VA_ARGS__, __LINE__)

#endif // REFOPS_TEST_ENGINE_EXPECT_H
