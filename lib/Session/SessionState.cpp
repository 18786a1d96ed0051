#include "RefOps/Runtime/Session.h"

#include "Entries/Signatures.h"
#include "Tensor/Convert.h"
#include "Tensor/Text.h"

#include "llvm/Support/FormatVariadic.h"

using namespace refops;
using llvm::Error;
using llvm::Expected;
using llvm::formatv;
using llvm::StringRef;

Expected<Tensor> SessionState::Part::stored() const {
  Expected<Tensor> dense = Tensor::create(buffer->type(), shape);
  if (dense)
    copyState(layout, *buffer, *dense);
  return dense;
}

Error SessionState::Part::hold(Expected<Tensor> tensor) {
  if (tensor)
    buffer = std::make_shared<Tensor>(std::move(*tensor));
  return tensor.takeError();
}

Error SessionState::Part::makeRoom(const State &wanted, ElementType type,
                                   int64_t capacity) {
  if (buffer->type() != type) {
    Expected<Tensor> dense =
        first ? Tensor::create(info.type, shape) : stored();
    if (!dense)
      return dense.takeError();
    if (first)
      std::copy_n(static_cast<const char *>(*std::exchange(first, {})),
                  dense->byteSize(), dense->data<char>());
    if (Error error = hold(convert(std::move(*dense), type)))
      return error;
  }
  llvm::SmallVector<int64_t> room(llvm::ArrayRef<int64_t>{shape});
  if (wanted.axis)
    room[*wanted.axis] = capacity;
  bool wouldOverwriteShared = !wanted.appends && buffer.use_count() > 1;
  if (first || wouldOverwriteShared ||
      llvm::ArrayRef(room) != llvm::ArrayRef(buffer->shape())) {
    Expected<Tensor> larger = Tensor::create(type, room);
    if (!larger)
      return llvm::createStringError(
          formatv("a state with a capacity of {0}: {1}", capacity,
                  llvm::toString(larger.takeError())));
    if (!first && layout.axis != wanted.axis)
      if (Error error = hold(stored()))
        return error;
    if (first)
      copyState(wanted,
                {static_cast<const char *>(*std::exchange(first, {})),
                 llvm::product_of(shape) * byteWidth(info.type)},
                *larger);
    else
      copyState(wanted, *buffer, *larger);
    llvm::cantFail(hold(std::move(larger)));
  }
  layout.axis = wanted.axis;
  return Error::success();
}

int64_t SessionState::length() const {
  int64_t most = 0;
  for (const Part &part : parts)
    if (part.layout.axis && (part.layout.appends || part.hasGrown))
      most = std::max(most, part.shape[*part.layout.axis]);
  return most;
}

Error SessionState::rewind(int64_t steps, StringRef name) {
  llvm::MutableArrayRef<Part> chosen = parts;
  if (!name.empty()) {
    Expected<size_t> index = find(name);
    if (!index)
      return index.takeError();
    chosen = parts[*index];
  }
  if (steps < 0 || steps > length())
    return llvm::createStringError(formatv(
        "cannot rewind to {0}: the state holds {1} steps", steps, length()));
  for (const Part &part : chosen)
    if (part.buffer && !part.layout.appends)
      return llvm::createStringError(
          "'" + printable(part.info.name) +
          "' does not only append, so it cannot be rewound");
  for (Part &part : chosen)
    if (std::optional<unsigned> axis = part.layout.axis)
      part.shape[*axis] = std::min(part.shape[*axis], steps);
  return Error::success();
}

void SessionState::reset() {
  for (Part &part : parts)
    part = {part.info};
  capacity = 0;
}

Expected<size_t> SessionState::find(StringRef name) const {
  for (auto [index, part] : llvm::enumerate(parts))
    if (part.info.name == name)
      return index;
  return llvm::createStringError("there is no state '" + printable(name) + "'");
}

std::vector<TensorInfo> SessionState::inputs() const {
  std::vector<TensorInfo> infos;
  infos.reserve(parts.size());
  for (const Part &part : parts)
    infos.push_back(part.info);
  return infos;
}

bool SessionState::has(StringRef name) const {
  std::optional<size_t> index = llvm::expectedToOptional(find(name));
  return index && parts[*index].buffer;
}

std::vector<SessionState::Corner> SessionState::share() const {
  std::vector<Corner> corners;
  corners.reserve(parts.size());
  for (const Part &part : parts)
    corners.push_back({part.buffer, part.shape});
  return corners;
}

Expected<Tensor> SessionState::get(StringRef name) const {
  if (!has(name))
    return llvm::createStringError("no state '" + printable(name) +
                                   "' has a value");
  const Part &part = parts[*find(name)];
  Expected<Tensor> dense = part.stored();
  return dense ? convert(std::move(*dense), part.info.type) : dense.takeError();
}

Error SessionState::set(StringRef name, TensorView value) {
  Expected<size_t> index = find(name);
  if (!index)
    return index.takeError();
  Part &part = parts[*index];
  if (value.type != part.info.type || !part.info.accepts(value.shape))
    return llvm::createStringError(
        formatv("input '{0}' has shape {1}, but wants {2}", printable(name),
                toString(value.shape, value.type), describe(part.info)));
  if (part.buffer.use_count() != 1 || part.buffer->type() != value.type ||
      llvm::ArrayRef(part.buffer->shape()) != value.shape)
    if (Error error = part.hold(Tensor::create(value.type, value.shape)))
      return error;
  std::copy_n(value.data<char>(), part.buffer->byteSize(),
              part.buffer->data<char>());
  part.shape = value.shape;
  return Error::success();
}

Expected<SessionState> SessionState::clone() const {
  SessionState other;
  other.limit = limit;
  for (const Part &part : parts) {
    other.parts.push_back({part.info, part.layout, part.hasGrown, part.shape});
    if (part.buffer)
      if (Error error = other.parts.back().hold(part.stored()))
        return error;
  }
  return other;
}
