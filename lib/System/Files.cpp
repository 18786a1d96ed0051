#include "System/Files.h"

#include "llvm/Support/MemoryBuffer.h"

using llvm::StringRef;

std::string refops::readSystemFile(const llvm::Twine &path) {
  auto file = llvm::MemoryBuffer::getFileAsStream(path);
  return file ? (*file)->getBuffer().str() : "";
}

std::optional<uint64_t> refops::numberAfter(StringRef text, StringRef key) {
  StringRef rest = key.empty() ? text : text.split(key).second;
  uint64_t number = 0;
  if (rest.ltrim().consumeInteger(10, number))
    return std::nullopt;
  return number;
}
