// The header that declares an object's functions to C and C++.

#ifndef REFOPS_LIB_EXPORT_CHEADER_H
#define REFOPS_LIB_EXPORT_CHEADER_H

#include "Export/AheadOfTime.h"

namespace refops {

/// Whether a function may have this name in both languages.
bool isCIdentifier(llvm::StringRef name);

void writeHeader(const ObjectInfo &object, llvm::raw_ostream &out);

} // namespace refops

#endif // REFOPS_LIB_EXPORT_CHEADER_H
