#include "Program/Constants.h"

#include "RefOps/Tensor/Tensor.h"
#include "Target/Interface.h"

#include <unordered_map>

using namespace refops;

/// Reads little, since most of a table may never be needed.
static size_t hashOf(const StoredConstant &constant) {
  llvm::StringRef bytes(constant.bytes.data(), constant.bytes.size());
  return llvm::hash_combine(bytes.size(), bytes.take_front(1024),
                            bytes.take_back(1024));
}

std::vector<StoredConstant *> refops::reuse(const Constants &known,
                                            Constants &all) {
  std::unordered_multimap<size_t, const StoredConstant *> byHash;
  for (const StoredConstant &constant : known)
    byHash.emplace(hashOf(constant), &constant);
  std::vector<StoredConstant *> others;
  for (StoredConstant &constant : all) {
    auto [first, end] = byHash.equal_range(hashOf(constant));
    auto equal = std::find_if(first, end, [&](const auto &entry) {
      return entry.second->bytes == constant.bytes;
    });
    if (equal == end)
      others.push_back(&constant);
    else
      constant = {constant.symbols, equal->second->bytes, equal->second->owner,
                  equal->second->file, equal->second->offset};
  }
  return others;
}

llvm::Error refops::copyTogether(llvm::ArrayRef<StoredConstant *> constants) {
  auto padded = [](const StoredConstant *constant) {
    return llvm::alignTo(constant->bytes.size(), mlir::ref::kBufferAlignment);
  };
  auto buffer = std::make_shared<Buffer>();
  if (llvm::Error error =
          Buffer::allocate(llvm::sum_of(llvm::map_range(constants, padded)))
              .moveInto(*buffer))
    return error;
  char *next = buffer->data();
  for (StoredConstant *constant : constants) {
    llvm::copy(constant->bytes, next);
    *constant = {constant->symbols, {next, constant->bytes.size()}, buffer};
    next += padded(constant);
  }
  return llvm::Error::success();
}
