// A file holds the constants, each aligned; then an index of them, with all
// else that an image has; and last a Trailer.

#include "Engine/Cache.h"

#include "Dialect/Interface.h"
#include "Engine/Archive.h"
#include "Engine/ProgramImpl.h"
#include "System/Cpus.h"
#include "System/Digest.h"
#include "Tensor/Text.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/xxhash.h"

#include <llvm-c/Core.h>
#include <sys/mman.h>
#include <sys/resource.h>

using namespace refops;
using llvm::StringRef;

constexpr llvm::StringLiteral kSuffix = ".refops";
/// Of all that is in lib and include.
constexpr llvm::StringLiteral kSourcesDigest =
#include "Engine/SourcesDigest.inc"
    ;

namespace {
struct Trailer {
  uint64_t indexBytes;
  uint64_t indexChecksum;
};
} // namespace

static uint64_t checksumOf(llvm::ArrayRef<char> bytes) {
  return llvm::xxh3_64bits(llvm::toStringRef(bytes));
}

/// With the name in it, no other key's or build's index passes.
static uint64_t checksumOf(StringRef name, StringRef index) {
  return llvm::xxh3_64bits((name + index).str());
}

static size_t padded(size_t bytes) {
  return llvm::alignTo(bytes, mlir::ref::kBufferAlignment);
}

static std::string keyOf(const Program::Impl &program, CompileOptions options,
                         mlir::ref::Target target) {
  std::string build = kSourcesDigest.str(), triple = target.triple.str();
  unsigned major = 0, minor = 0, patch = 0;
  LLVMGetVersion(&major, &minor, &patch);
  // This stops compiling when there is a new option.
  auto &[entry, cpu, threads, inputShapes, profile, states, weights, compute,
         features, cache, cacheBytes] = options;
  if (threads == 0)
    threads = defaultThreadCount();
  Archive settings;
  settings(build, major, minor, patch, triple, target.cpu, target.features,
           entry, threads, inputShapes, profile, states, weights, compute);

  Digest digest;
  digest.add(settings.written);
  digest.add(program.digestOfFiles());
  for (const std::string &option : program.selection)
    digest.add(option);
  return digest.finish();
}

llvm::Error refops::checkCacheFolder(const std::string &folder) {
  if (llvm::Error error = PrivateFolder::open(folder).takeError())
    return llvm::createStringError(
        "the cache '" + printable(folder) +
        "' is not used: " + llvm::toString(std::move(error)));
  return llvm::Error::success();
}

std::optional<CacheEntry> CacheEntry::open(const Program::Impl &program,
                                           const CompileOptions &options,
                                           const mlir::ref::Target &target) {
  if (options.cache.empty())
    return std::nullopt;
  std::optional<PrivateFolder> folder =
      llvm::expectedToOptional(PrivateFolder::open(options.cache));
  if (!folder)
    return std::nullopt;
  return CacheEntry(std::move(*folder),
                    keyOf(program, options, target) + kSuffix.str(),
                    options.cacheBytes);
}

std::optional<Image> CacheEntry::read() const {
  std::shared_ptr<llvm::MemoryBuffer> file = folder.read(name);
  Trailer trailer{};
  if (!file || file->getBufferSize() < sizeof trailer)
    return std::nullopt;
  if (file->getBufferKind() == llvm::MemoryBuffer::MemoryBuffer_MMap)
    madvise(const_cast<char *>(file->getBufferStart()), file->getBufferSize(),
            MADV_HUGEPAGE);
  StringRef bytes = file->getBuffer().drop_back(sizeof trailer);
  std::memcpy(&trailer, bytes.end(), sizeof trailer);
  StringRef index = bytes.take_back(trailer.indexBytes);
  if (index.size() != trailer.indexBytes ||
      checksumOf(name, index) != trailer.indexChecksum)
    return std::nullopt;

  Image image;
  image.storage = file;
  Archive archive(index);
  size_t count = 0;
  archive(image.entry, image.object, count);
  image.constants.resize(count);
  bytes = bytes.drop_back(index.size());
  for (Image::Constant &constant : image.constants) {
    uint64_t size = 0, checksum = 0;
    archive(constant.symbols, size, checksum);
    if (padded(size) > bytes.size())
      return std::nullopt;
    constant.bytes = llvm::arrayRefFromStringRef<char>(bytes.take_front(size));
    if (checksumOf(constant.bytes) != checksum)
      return std::nullopt;
    bytes = bytes.drop_front(padded(size));
  }
  return image;
}

void CacheEntry::write(Image &image) const {
  Archive index;
  size_t count = image.constants.size();
  index(image.entry, image.object, count);
  uint64_t total = sizeof(Trailer);
  for (Image::Constant &constant : image.constants) {
    uint64_t size = constant.bytes.size(),
             checksum = checksumOf(constant.bytes);
    index(constant.symbols, size, checksum);
    total += padded(size);
  }
  total += index.written.size();
  // Writing past the process's limit would raise a signal.
  rlimit mostBytes{};
  getrlimit(RLIMIT_FSIZE, &mostBytes);
  if (total > std::min<uint64_t>(limit, mostBytes.rlim_cur))
    return;

  folder.prune(kSuffix, limit - total);
  bool isWritten = folder.write(name, [&](llvm::raw_ostream &out) {
    for (const Image::Constant &constant : image.constants) {
      out << llvm::toStringRef(constant.bytes);
      out.write_zeros(padded(constant.bytes.size()) - constant.bytes.size());
    }
    Trailer trailer{index.written.size(), checksumOf(name, index.written)};
    out << index.written;
    out.write(reinterpret_cast<const char *>(&trailer), sizeof trailer);
  });
  if (std::optional<Image> stored = isWritten ? read() : std::nullopt)
    image = std::move(*stored);
}
