// Names a sequence of texts so that no other sequence has the name.

#ifndef REFOPS_LIB_SYSTEM_DIGEST_H
#define REFOPS_LIB_SYSTEM_DIGEST_H

#include "System/Mappings.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/BLAKE3.h"

namespace refops {

class Digest {
public:
  void add(llvm::StringRef bytes) {
    hasher.update(std::to_string(bytes.size()) + ":");
    // In parts, so that a mapped file is never in memory as a whole.
    constexpr size_t kPart = 16 << 20;
    for (; !bytes.empty(); bytes = bytes.substr(kPart)) {
      llvm::StringRef part = bytes.take_front(kPart);
      hasher.update(part);
      evict({part.data(), part.size()});
    }
  }

  std::string finish() { return llvm::toHex(hasher.final(), true); }

private:
  llvm::BLAKE3 hasher;
};

} // namespace refops

#endif // REFOPS_LIB_SYSTEM_DIGEST_H
