// Names a sequence of texts so that no other sequence has the name.

#ifndef REFOPS_LIB_SYSTEM_DIGEST_H
#define REFOPS_LIB_SYSTEM_DIGEST_H

#include "System/Jobs.h"
#include "System/Mappings.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/BLAKE3.h"

namespace refops {

class Digest {
public:
  void add(llvm::StringRef bytes) {
    hasher.update(std::to_string(bytes.size()) + ":");
    // In parts, which all cores share, and of which a mapped file has only a
    // few in memory.
    constexpr size_t kPart = 2 << 20;
    std::vector<llvm::BLAKE3Result<>> parts(
        llvm::divideCeil(bytes.size(), kPart));
    forEachJob(parts.size(), [&](size_t number) {
      llvm::StringRef part = bytes.substr(number * kPart, kPart);
      parts[number] = llvm::BLAKE3::hash(llvm::arrayRefFromStringRef(part));
      evict({part.data(), part.size()});
    });
    for (const auto &part : parts)
      hasher.update(part);
  }

  std::string finish() { return llvm::toHex(hasher.final(), true); }

private:
  llvm::BLAKE3 hasher;
};

} // namespace refops

#endif // REFOPS_LIB_SYSTEM_DIGEST_H
