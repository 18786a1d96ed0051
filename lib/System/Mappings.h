// Files that are mapped, so that their weights need be in memory only while
// they are being read.

#ifndef REFOPS_LIB_SYSTEM_MAPPINGS_H
#define REFOPS_LIB_SYSTEM_MAPPINGS_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/Support/MemoryBuffer.h"

#include <memory>

namespace refops {

using SharedFile = std::shared_ptr<const llvm::MemoryBuffer>;

/// Makes the file known to `evict` for as long as it is open.
SharedFile shareFile(std::unique_ptr<llvm::MemoryBuffer> file);

/// Gives back the memory of bytes in a shared file that is mapped. They stay
/// readable. Does nothing for any other bytes.
void evict(llvm::ArrayRef<char> bytes);

} // namespace refops

#endif // REFOPS_LIB_SYSTEM_MAPPINGS_H
