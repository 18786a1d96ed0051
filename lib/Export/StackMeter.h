// How much stack an object's functions take, from what LLVM says of each frame.

#ifndef REFOPS_LIB_EXPORT_STACKMETER_H
#define REFOPS_LIB_EXPORT_STACKMETER_H

#include "llvm/IR/Module.h"

namespace refops {

class StackMeter {
public:
  /// Listens to the module's context while its machine code is made.
  explicit StackMeter(llvm::Module &module);

  /// A bound for any chain of calls within the module.
  uint64_t mostBytes() const;

private:
  struct Listener;
  llvm::Module &module;
  /// The context owns it.
  Listener *listener;
};

} // namespace refops

#endif // REFOPS_LIB_EXPORT_STACKMETER_H
