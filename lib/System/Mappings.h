// Files that are mapped, so that their weights need be in memory only while
// they are being read.

#ifndef REFOPS_LIB_SYSTEM_MAPPINGS_H
#define REFOPS_LIB_SYSTEM_MAPPINGS_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/Support/MemoryBuffer.h"

#include <memory>
#include <sys/types.h>

namespace refops {

using SharedFile = std::shared_ptr<const llvm::MemoryBuffer>;

/// The bytes stay as they are, even if the file is written. Null where the
/// system cannot promise that, as for another user's file.
SharedFile mapFile(int descriptor);

/// Gives back the memory of bytes in a mapped file. They stay readable. Does
/// nothing for any other bytes.
void evict(llvm::ArrayRef<char> bytes);

/// A plain fork first copies every mapped file, since its child has no lease.
/// This is for a child that may see a file change.
pid_t forkBriefly();

} // namespace refops

#endif // REFOPS_LIB_SYSTEM_MAPPINGS_H
