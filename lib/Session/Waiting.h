// Long work that a caller can watch, and give up on.

#ifndef REFOPS_LIB_SESSION_WAITING_H
#define REFOPS_LIB_SESSION_WAITING_H

#include "RefOps/Runtime/Session.h"

#include <atomic>

namespace refops {

/// `work` takes a flag that tells it to stop. Where the options can cancel, it
/// has a thread of its own and may outlive this call, so it must own all that
/// it uses.
llvm::Error waitFor(const char *activity, const SessionOptions &options,
                    std::function<llvm::Error(const std::atomic<bool> &)> work);

template <typename Value, typename Work>
llvm::Expected<Value> waitFor(const char *activity,
                              const SessionOptions &options, const Work &work) {
  auto value = std::make_shared<std::optional<Value>>();
  if (llvm::Error error =
          waitFor(activity, options, [value, work](const auto &stops) {
            return work(stops).moveInto(*value);
          }))
    return error;
  return std::move(**value);
}

} // namespace refops

#endif // REFOPS_LIB_SESSION_WAITING_H
