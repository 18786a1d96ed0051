// The memory of a session's calls.

#ifndef REFOPS_LIB_SESSION_FRAME_H
#define REFOPS_LIB_SESSION_FRAME_H

#include "Session/SizedCode.h"

namespace refops {

/// Keeps what finished calls have used. It has no lock for a fork to find held.
template <typename T>
class Pool {
public:
  ~Pool() {
    for (T *idle : slots)
      delete idle;
  }

  auto take() {
    T *found = nullptr;
    for (auto slot = slots.begin(); !found && slot != slots.end(); ++slot)
      if (slot->load(std::memory_order_relaxed))
        found = slot->exchange(nullptr);
    auto giveBack = [this](T *used) {
      for (std::atomic<T *> &slot : slots)
        if (T *none = nullptr; slot.compare_exchange_strong(none, used))
          return;
      delete used;
    };
    return std::unique_ptr<T, decltype(giveBack)>(found ? found : new T,
                                                  giveBack);
  }

private:
  std::array<std::atomic<T *>, 128> slots{};
};

/// Gives it that many bytes at least, and keeps none of its contents.
llvm::Error reserve(Buffer &buffer, size_t bytes);

/// What one call at a time works with. The next has often the same shapes.
struct Frame {
  /// Enough for the states before and after a call, and if it `spares`, with
  /// room for those that grow to go on.
  llvm::Expected<int64_t> leastCapacity(bool spares) const;

  /// The results and the workspace might each fit alone, and only running would
  /// show that they all do not.
  llvm::Error checkRoom(const Plan &next) const;

  /// Runs the code, and again on a larger workspace for as long as it asks.
  llvm::Error run(llvm::ArrayRef<const void *> inputs,
                  llvm::MutableArrayRef<void *> results, uint64_t seed);

  /// Copies the results that a call has left in its workspace.
  llvm::Error collect(llvm::ArrayRef<void *> lent, Session::Placer place) const;

  Shapes shapes;
  int64_t capacity = 0;
  SharedCode code;
  /// A Session::Fit.
  uint8_t fit = 0;
  std::optional<Plan> plan;
  Buffer workspace;
};

} // namespace refops

#endif // REFOPS_LIB_SESSION_FRAME_H
