#include "RefOps/Tensor/Tensor.h"

#include "Tensor/Elements.h"
#include "Tensor/Limits.h"

#include "llvm/Support/Alignment.h"

#include <cstdlib>
#include <cstring>
#include <sys/mman.h>

using namespace refops;

constexpr size_t kAlignment = 64;
constexpr size_t kHugePage = 2 << 20;

static bool wantsHugePages(size_t size) { return size >= kHugePage / 2; }

/// The kernel gives a huge page only to a range that covers an aligned one, so
/// this maps one more than it needs and trims both ends.
static char *mapHugePages(size_t size) {
  size = llvm::alignTo(size, kHugePage);
  void *mapped = mmap(nullptr, size + kHugePage, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapped == MAP_FAILED)
    return nullptr;
  size_t head = llvm::offsetToAlignedAddr(mapped, llvm::Align(kHugePage));
  char *bytes = static_cast<char *>(mapped) + head;
  if (head)
    munmap(mapped, head);
  munmap(bytes + size, kHugePage - head);
#ifdef MADV_HUGEPAGE
  madvise(bytes, size, MADV_HUGEPAGE);
#endif
  return bytes;
}

static char *allocateOnHeap(size_t size) {
  void *bytes = nullptr;
  if (posix_memalign(&bytes, kAlignment, std::max<size_t>(size, 1)) != 0)
    return nullptr;
  return static_cast<char *>(std::memset(bytes, 0, size));
}

llvm::Expected<Buffer> Buffer::allocate(size_t size) {
  if (llvm::Error error = checkMemory(size))
    return error;
  Buffer buffer;
  buffer.bytes = {wantsHugePages(size) ? mapHugePages(size)
                                       : allocateOnHeap(size),
                  Release{size}};
  if (!buffer.bytes)
    return llvm::createStringError("out of memory: " + formatBytes(size) +
                                   " needed");
  return buffer;
}

void Buffer::Release::operator()(char *bytes) const {
  if (wantsHugePages(size))
    munmap(bytes, llvm::alignTo(size, kHugePage));
  else
    std::free(bytes);
}

llvm::Expected<Tensor> Tensor::create(ElementType type,
                                      llvm::ArrayRef<int64_t> shape) {
  llvm::Expected<uint64_t> bytes = tensorBytes(shape, byteWidth(type));
  if (!bytes)
    return bytes.takeError();
  Tensor tensor;
  tensor.elementType = type;
  tensor.sizes = shape;
  if (llvm::Error error = Buffer::allocate(*bytes).moveInto(tensor.buffer))
    return error;
  return tensor;
}

llvm::Expected<Tensor> Tensor::clone() const {
  llvm::Expected<Tensor> copy = create(elementType, sizes);
  if (copy)
    std::memcpy(copy->data(), data(), byteSize());
  return copy;
}

double Tensor::get(size_t position) const {
  return withElementType(elementType, [&](auto zero) {
    return static_cast<double>(data<decltype(zero)>()[position]);
  });
}

void Tensor::set(size_t position, double value) {
  withElementType(elementType, [&](auto zero) {
    data<decltype(zero)>()[position] = nearest<decltype(zero)>(value);
  });
}
