// Reading the kernel's files under /proc and /sys.

#ifndef REFOPS_LIB_SYSTEM_FILES_H
#define REFOPS_LIB_SYSTEM_FILES_H

#include "llvm/ADT/Twine.h"

#include <optional>

namespace refops {

/// Empty if there is no such file.
std::string readSystemFile(const llvm::Twine &path);

/// The number that follows `key`, or with no key the one that starts the text.
std::optional<uint64_t> numberAfter(llvm::StringRef text,
                                    llvm::StringRef key = "");

} // namespace refops

#endif // REFOPS_LIB_SYSTEM_FILES_H
