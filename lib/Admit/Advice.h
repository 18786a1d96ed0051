#ifndef REFOPS_LIB_ADMIT_ADVICE_H
#define REFOPS_LIB_ADMIT_ADVICE_H

#include "llvm/ADT/StringRef.h"

namespace mlir::ref {

/// "; " and what would remove the op of this name, or nothing.
std::string adviceFor(llvm::StringRef op);

} // namespace mlir::ref

#endif // REFOPS_LIB_ADMIT_ADVICE_H
