#include "Session/Frame.h"

#include "Tensor/Limits.h"

using namespace refops;
using llvm::ArrayRef;
using llvm::Error;
using llvm::Expected;

Error refops::reserve(Buffer &buffer, size_t bytes) {
  if (buffer.data() && buffer.size() >= bytes)
    return Error::success();
  // Sizes that have grown once tend to go on growing.
  size_t spare = buffer.data() ? bytes / 4 : 0;
  buffer = {};
  return Buffer::allocate(bytes + spare).moveInto(buffer);
}

Expected<int64_t> Frame::leastCapacity(bool spares) const {
  Expected<Plan> roomy = code->plan(shapes, INT64_MAX);
  if (!roomy)
    return roomy.takeError();
  int64_t capacity = 0;
  for (const State &state : code->states()) {
    if (!state.axis)
      continue;
    int64_t before = shapes[state.input][*state.axis],
            after = roomy->resultShapes()[state.result][*state.axis];
    capacity = std::max(capacity, after > before ? after << spares : before);
  }
  return capacity;
}

Error Frame::checkRoom(const Plan &next) const {
  uint64_t bytes =
      next.workspaceSize() - std::min(next.workspaceSize(), workspace.size());
  for (auto [index, info, shape] :
       llvm::enumerate(code->signature().results, next.resultShapes()))
    if (!code->lendsResults() &&
        !llvm::is_contained(
            llvm::map_range(code->states(), std::mem_fn(&State::result)),
            index))
      bytes = llvm::SaturatingAdd(
          bytes, llvm::cantFail(tensorBytes(shape, byteWidth(info.type))));
  if (Error error = checkMemory(bytes))
    return llvm::createStringError("the results and the workspace: " +
                                   llvm::toString(std::move(error)));
  return Error::success();
}

Error Frame::run(ArrayRef<const void *> inputs,
                 llvm::MutableArrayRef<void *> results, uint64_t seed) {
  constexpr size_t kFirstSpare = 16 << 20;
  for (bool isDone = false; !isDone;) {
    // Each attempt repeats work, and pages that stay untouched cost nothing.
    size_t bytes = plan->workspaceSize();
    if (code->grows() && workspace.size() < bytes)
      llvm::consumeError(reserve(workspace, 2 * bytes + kFirstSpare));
    if (Error error = reserve(workspace, bytes))
      return error;
    if (Error error = code->tryRun(*plan, inputs, results, workspace.data(),
                                   workspace.size(), seed)
                          .moveInto(isDone))
      return error;
  }
  return Error::success();
}

Error Frame::collect(ArrayRef<void *> lent, Session::Placer place) const {
  ArrayRef<TensorInfo> infos = code->signature().results;
  const Shapes &after = plan->resultShapes();
  llvm::SmallVector<void *, 8> buffers(infos.size());
  if (Error error = place(infos, after, buffers))
    return error;
  for (const State &state : code->states())
    if (state.result < buffers.size())
      buffers[state.result] = nullptr;
  for (auto [info, shape, from, to] : llvm::zip(infos, after, lent, buffers))
    if (to)
      std::memcpy(to, from, llvm::product_of(shape) * byteWidth(info.type));
  return Error::success();
}
