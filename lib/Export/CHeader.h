// The header that declares an object's functions to C and C++.

#ifndef REFOPS_LIB_EXPORT_CHEADER_H
#define REFOPS_LIB_EXPORT_CHEADER_H

#include "Backend/CompiledEntry.h"

namespace refops {

/// What the header says of an object.
struct ObjectInfo {
  std::string name;
  std::string triple;
  std::string cpu;
  CompiledEntry entry;
  /// Empty where no machine code was made.
  std::optional<uint64_t> stackBytes;
  bool needsOpenMP = false;
  bool canBeCancelled = false;
  bool isSharedLibrary = false;
};

/// Whether a function may have this name in both languages.
bool isCIdentifier(llvm::StringRef name);

void writeHeader(const ObjectInfo &object, llvm::raw_ostream &out);

} // namespace refops

#endif // REFOPS_LIB_EXPORT_CHEADER_H
