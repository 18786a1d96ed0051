// One function compiled for several CPUs, and the code that picks among them
// at run time.

#ifndef REFOPS_LIB_EXPORT_DISPATCH_H
#define REFOPS_LIB_EXPORT_DISPATCH_H

#include "Backend/CompiledEntry.h"

#include "llvm/IR/Module.h"

namespace refops {

struct Variant {
  std::string cpu;
  std::vector<llvm::StringRef> features;
  /// With its weights.
  std::unique_ptr<llvm::Module> module;
  CompiledEntry entry;
};

/// Links the variants into `module`, under the symbols that each of them has.
/// A call takes the one with the most features that the CPU can run, and fails
/// a check if there is none.
llvm::Expected<CompiledEntry> addDispatch(llvm::Module &module,
                                          std::vector<Variant> variants);

} // namespace refops

#endif // REFOPS_LIB_EXPORT_DISPATCH_H
