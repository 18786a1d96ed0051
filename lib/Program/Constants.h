// The large constants of compiled code, of which a model's compilations share
// one copy.

#ifndef REFOPS_LIB_PROGRAM_CONSTANTS_H
#define REFOPS_LIB_PROGRAM_CONSTANTS_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/Support/Error.h"

namespace refops {

struct StoredConstant {
  std::vector<std::string> symbols;
  llvm::ArrayRef<char> bytes;
  std::shared_ptr<const void> owner;
  /// Where the cache has the bytes. In an entry, no name means that entry.
  std::string file = {};
  uint64_t offset = 0;
};

using Constants = std::vector<StoredConstant>;

/// Has each constant that is equal to a known one take that one's place, and
/// gives the others.
std::vector<StoredConstant *> reuse(const Constants &known, Constants &all);

/// Into one buffer of their own, in order.
llvm::Error copyTogether(llvm::ArrayRef<StoredConstant *> constants);

} // namespace refops

#endif // REFOPS_LIB_PROGRAM_CONSTANTS_H
