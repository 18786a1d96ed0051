// A file holds constants, each aligned; then an index of the image's, with all
// else that it has; and last a Trailer. The index may point into the files of
// this build's other compilations of the model, whose names end alike.

#include "Runtime/Cache.h"

#include "Program/ProgramImpl.h"
#include "Runtime/Archive.h"
#include "System/Cpus.h"
#include "System/Digest.h"
#include "Target/Interface.h"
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
#include "Program/SourcesDigest.inc"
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

/// No other key's index passes, nor another build's, whose fields may differ.
static uint64_t checksumOf(StringRef name, StringRef index) {
  return llvm::xxh3_64bits((kSourcesDigest + name + index).str());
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
         features, cache, cacheBytes, optimize, stateType] = options;
  if (threads == 0)
    threads = defaultThreadCount();
  bool sharesPanels = program.sharesPanels;
  Archive settings;
  settings(build, major, minor, patch, triple, target.cpu, target.features,
           entry, threads, inputShapes, profile, states, weights, compute,
           optimize, stateType, sharesPanels);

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
  Digest model;
  model.add(kSourcesDigest);
  model.add(program.digestOfFiles());
  return CacheEntry(std::move(*folder), keyOf(program, options, target),
                    "-" + model.finish().substr(0, 16) + kSuffix.str(),
                    options.cacheBytes);
}

std::optional<Image> CacheEntry::read(const std::string &entry,
                                      bool checksConstants) const {
  llvm::StringMap<std::shared_ptr<llvm::MemoryBuffer>> files;
  auto bytesOf = [&](const std::string &path) {
    auto &file = files[path];
    if (file)
      return file->getBuffer();
    file = folder.read(path);
    if (file && file->getBufferKind() == llvm::MemoryBuffer::MemoryBuffer_MMap)
      madvise(const_cast<char *>(file->getBufferStart()), file->getBufferSize(),
              MADV_HUGEPAGE);
    return file ? file->getBuffer() : "";
  };
  StringRef bytes = bytesOf(entry);
  Trailer trailer{};
  if (bytes.size() < sizeof trailer)
    return std::nullopt;
  bytes = bytes.drop_back(sizeof trailer);
  std::memcpy(&trailer, bytes.end(), sizeof trailer);
  StringRef index = bytes.take_back(trailer.indexBytes);
  if (index.size() != trailer.indexBytes ||
      checksumOf(entry, index) != trailer.indexChecksum)
    return std::nullopt;

  Image image;
  Archive archive(index);
  size_t count = 0;
  archive(image.entry, image.objects, count);
  image.constants.resize(count);
  for (auto &[symbols, data, owner, file, offset] : image.constants) {
    uint64_t size = 0, checksum = 0;
    archive(symbols, file, offset, size, checksum);
    file = file.empty() ? entry : file;
    data =
        llvm::arrayRefFromStringRef<char>(bytesOf(file).substr(offset, size));
    owner = files[file];
    if (data.size() != size ||
        (checksConstants && checksumOf(data) != checksum))
      return std::nullopt;
  }
  return image;
}

Constants CacheEntry::constantsOfOthers() const {
  // The largest files are those with weights. Each takes a reading.
  constexpr size_t kMostFiles = 4, kLeastBytes = 4096;
  std::vector<PrivateFolder::File> others = folder.list(ending);
  llvm::sort(others, [](auto &x, auto &y) { return x.size > y.size; });
  Constants all;
  for (const auto &other : llvm::ArrayRef(others).take_front(kMostFiles))
    if (auto image = other.name == name ? std::nullopt : read(other.name))
      for (const StoredConstant &constant : image->constants)
        if (constant.file == other.name && constant.bytes.size() >= kLeastBytes)
          all.push_back(constant);
  return all;
}

void CacheEntry::write(Image &image) const {
  Constants constants = image.constants;
  std::vector<StoredConstant *> own = reuse(constantsOfOthers(), constants);
  uint64_t total = 0;
  for (StoredConstant *constant : own)
    constant->offset =
        std::exchange(total, total + padded(constant->bytes.size()));
  Archive index;
  size_t count = constants.size();
  index(image.entry, image.objects, count);
  for (auto &[symbols, bytes, owner, file, offset] : constants) {
    uint64_t size = bytes.size(), checksum = checksumOf(bytes);
    index(symbols, file, offset, size, checksum);
  }
  total += index.written.size() + sizeof(Trailer);
  // Writing past the process's limit would raise a signal.
  rlimit mostBytes{};
  getrlimit(RLIMIT_FSIZE, &mostBytes);
  if (total > std::min<uint64_t>(limit, mostBytes.rlim_cur))
    return;

  folder.prune(kSuffix, limit - total);
  bool isWritten = folder.write(name, [&](llvm::raw_ostream &out) {
    for (const StoredConstant *constant : own) {
      out << llvm::toStringRef(constant->bytes);
      out.write_zeros(padded(constant->bytes.size()) - constant->bytes.size());
    }
    Trailer trailer{index.written.size(), checksumOf(name, index.written)};
    out << index.written;
    out.write(reinterpret_cast<const char *>(&trailer), sizeof trailer);
  });
  // To read the constants back would have them in memory twice.
  if (std::optional<Image> stored =
          isWritten ? read(name, /*checksConstants=*/false) : std::nullopt)
    image = std::move(*stored);
}
